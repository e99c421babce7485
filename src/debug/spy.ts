import type { Machine } from "../semantics/machine.js";

/** The machine with some of its methods replaced, so that one can see what an instruction does to it. */
export function spyOn(machine: Machine, replaced: Partial<Machine>): Machine {
  const methods: Record<PropertyKey, unknown> = { ...replaced };
  return new Proxy(machine, {
    get(target, key): unknown {
      const member = methods[key] ?? Reflect.get(target, key);
      if (typeof member !== "function") return member;
      methods[key] ??= member.bind(target);
      return methods[key];
    },
  });
}
