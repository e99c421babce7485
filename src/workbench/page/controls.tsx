/** Small parts that several views use. */

import type { ComponentChildren, JSX } from "preact";
import { formatPc } from "../../isa/errors.js";
import { hovered, reveal } from "./state.js";
import type { Answer } from "./useAnswer.js";

interface ChoiceProps<Value> {
  readonly label: string;
  readonly value: Value;
  readonly options: readonly (readonly [Value, string])[];
  readonly onChange: (value: Value) => void;
  readonly hidesLabel?: boolean;
}

export function labelled<Value>(values: readonly Value[]): [Value, string][] {
  return values.map((value) => [value, String(value)]);
}

export function Choice<Value>({ label, value, options, onChange, hidesLabel }: ChoiceProps<Value>): JSX.Element {
  return (
    <label class="field">
      {!hidesLabel && <span>{label}</span>}
      <select
        aria-label={label}
        value={options.findIndex(([option]) => option === value)}
        onChange={({ currentTarget }) => onChange(options[Number(currentTarget.value)][0])}
      >
        {options.map(([, text], n) => (
          <option key={n} value={n}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** The arrow keys move between the tabs. */
export function Tabs<Value>({ label, value, options, onChange }: ChoiceProps<Value>): JSX.Element {
  const onKeyDown = (event: KeyboardEvent, n: number): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step === undefined) return;
    const next = (n + step + options.length) % options.length;
    event.stopPropagation();
    onChange(options[next][0]);
    (event.currentTarget as HTMLElement).parentElement?.querySelectorAll("button")[next].focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {options.map(([option, text], n) => (
        <button
          key={n}
          type="button"
          role="tab"
          title={text}
          aria-selected={option === value}
          tabIndex={option === value ? 0 : -1}
          onClick={() => onChange(option)}
          onKeyDown={(event) => onKeyDown(event, n)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

interface NumberProps {
  readonly label: string;
  readonly value: number;
  /** The first number that is too large. */
  readonly limit?: number;
  readonly hidesLabel?: boolean;
  readonly onChange: (value: number) => void;
}

export function NumberField({ label, value, limit = 2 ** 32, hidesLabel, onChange }: NumberProps): JSX.Element {
  const accept = ({ valueAsNumber }: HTMLInputElement): void =>
    onChange(Math.max(0, Math.min(limit - 1, Math.floor(valueAsNumber || 0))));
  return (
    <label class="field">
      {!hidesLabel && <span>{label}</span>}
      <input
        type="number"
        aria-label={label}
        min={0}
        max={limit - 1}
        value={value}
        onChange={({ currentTarget }) => accept(currentTarget)}
      />
    </label>
  );
}

/** Leads to a guest instruction. */
export function PcLink({ pc, children }: { readonly pc: number; readonly children?: ComponentChildren }): JSX.Element {
  const point = (value: typeof hovered.value): void => {
    hovered.value = value;
  };
  return (
    <button
      type="button"
      class="link"
      onClick={() => reveal(pc)}
      onMouseEnter={() => point({ pc })}
      onMouseLeave={() => point(undefined)}
    >
      <span class="pc">{formatPc(pc)}</span> {children}
    </button>
  );
}

export function Empty({ children }: { readonly children: ComponentChildren }): JSX.Element {
  return <p class="empty">{children}</p>;
}

/** Stands in for an answer that hasn't come. */
export function Waiting({ answer, doing }: { readonly answer: Answer<unknown>; readonly doing: string }): JSX.Element {
  return answer.error === undefined ? <Empty>{doing}…</Empty> : <p class="empty error">{answer.error}</p>;
}
