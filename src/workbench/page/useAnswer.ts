import { useEffect, useState } from "preact/hooks";

export interface Answer<Value> {
  /** The latest that came, which is an earlier question's while `isPending`. */
  readonly value?: Value;
  readonly error?: string;
  readonly isPending: boolean;
}

/** Asks again whenever the dependencies change, and withdraws the earlier question. `ask` may also not ask yet. */
export function useAnswer<Value>(
  ask: (signal: AbortSignal) => Promise<Value> | undefined,
  dependencies: readonly unknown[],
): Answer<Value> {
  const [answer, setAnswer] = useState<Answer<Value>>({ isPending: true });
  useEffect(() => {
    const controller = new AbortController();
    setAnswer(({ value }) => ({ value, isPending: true }));
    ask(controller.signal)?.then(
      (value) => setAnswer({ value, isPending: false }),
      ({ message }: Error) => setAnswer({ error: message, isPending: false }),
    );
    return () => controller.abort();
  }, dependencies);
  return answer;
}
