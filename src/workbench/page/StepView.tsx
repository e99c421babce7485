/** One wave, recorded on the interpreter, so that it can be stepped both ways. */

import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { floatText, hexWord, isVector, likelyText } from "../../debug/registers.js";
import type { Thread } from "../../debug/threads.js";
import type { Size3 } from "../../guest/shader.js";
import { Operand } from "../../isa/operand.js";
import { type History, NO_PC, type Recording } from "../protocol.js";
import { runner } from "./client.js";
import { Choice, labelled, NumberField, PcLink, Waiting } from "./controls.js";
import { type Cell, Grid } from "./Grid.js";
import { StarterNote } from "./StarterNote.js";
import { inspection, nextPc, openFile, project, selected, thread } from "./state.js";
import { useAnswer } from "./useAnswer.js";

const FORMATS = {
  auto: (word: number): string => likelyText(word) ?? `0x${hexWord(word)}`,
  hex: hexWord,
  i32: (word: number): string => String(word),
  u32: (word: number): string => String(word >>> 0),
  f32: floatText,
};
type FormatName = keyof typeof FORMATS;

/** The registers after some steps. */
class Moment {
  constructor(
    private readonly recording: Recording,
    private readonly step: number,
  ) {}

  /** The last of the register's writes so far, or -1. */
  private entry({ steps }: History, step: number): number {
    let [low, high] = [0, steps.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (steps[middle] <= step) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  word(history: History | undefined, lane: number, step: number = this.step): number {
    const entry = history ? this.entry(history, step) : -1;
    return history && entry >= 0
      ? this.recording.pool[history.offsets[entry] + (history.lengths[entry] > 1 ? lane : 0)]
      : 0;
  }

  isJustWritten(history: History): boolean {
    return this.step > 0 && history.steps[this.entry(history, this.step)] === this.step;
  }

  /** A lane's bit of the mask that starts at `register`. */
  bit(register: number, lane: number, step: number = this.step): boolean {
    const history = this.recording.histories.find((one) => one.register === register + (lane >> 5));
    return ((this.word(history, 0, step) >> lane) & 1) === 1;
  }
}

function ThreadFields({ current, grid }: { readonly current: Thread; readonly grid: Recording["grid"] }): JSX.Element {
  const set = (change: object): void => {
    thread.value = { ...current, ...change };
  };
  if (current.stage === "pixel") {
    return (
      <>
        <NumberField label="Pixel x" value={current.x} onChange={(x) => set({ x })} />
        <NumberField label="y" value={current.y} onChange={(y) => set({ y })} />
      </>
    );
  }
  if (current.stage === "vertex") {
    return (
      <>
        <NumberField label="Vertex" value={current.vertex} onChange={(vertex) => set({ vertex })} />
        <NumberField label="Instance" value={current.instance} onChange={(instance) => set({ instance })} />
      </>
    );
  }
  const { workgroup, wave } = current;
  return (
    <>
      {["Workgroup", "Workgroup y", "Workgroup z"].map((label, axis) => (
        <NumberField
          key={label}
          label={label}
          hidesLabel={axis > 0}
          value={workgroup[axis]}
          limit={grid?.workgroups[axis]}
          onChange={(id) => set({ workgroup: workgroup.with(axis, id) as unknown as Size3 })}
        />
      ))}
      <NumberField label="Wave" value={wave} limit={grid?.waves} onChange={(index) => set({ wave: index })} />
    </>
  );
}

function Registers({
  recording,
  step,
  format,
}: {
  readonly recording: Recording;
  readonly step: number;
  readonly format: FormatName;
}): JSX.Element {
  const { histories, lanes } = recording;
  const moment = new Moment(recording, step);
  const show = FORMATS[format];
  const vectors = histories.filter(({ register }) => isVector(register));
  const scalars = histories.filter(({ register }) => !isVector(register));
  const mask = (name: string, register: number): JSX.Element => {
    const bits = lanes.map((_, lane) => moment.bit(register, lane));
    return (
      <div class="mask" role="img" aria-label={`${name}: ${bits.filter(Boolean).length} of ${lanes.length} lanes`}>
        <b>{name}</b>
        {bits.map((bit, lane) => (
          <i key={lane} class={bit ? "on" : ""} title={`lane ${lane}`} />
        ))}
      </div>
    );
  };
  const cell = (lane: number, column: number): Cell => {
    const history = vectors[column];
    const [word, earlier] = [step, step - 1].map((at) => moment.word(history, lane, at));
    const isWritten = moment.isJustWritten(history) && (word !== earlier || moment.bit(Operand.ExecLo, lane, step - 1));
    return {
      text: show(word),
      class: isWritten ? "marked" : history.steps[0] > step ? "unset" : undefined,
      title: `0x${hexWord(word)}`,
    };
  };
  const head = (lane: number): Cell => {
    const isActive = moment.bit(Operand.ExecLo, lane);
    const text = (
      <>
        <i class={isActive ? "dot on" : "dot"} role="img" aria-label={isActive ? "active" : "inactive"} />
        <b>{lane}</b> {lanes[lane]}
      </>
    );
    return {
      text,
      class: `${isActive ? "" : "inactive"} ${recording.thread.stage !== "compute" && lane === recording.lane ? "chosen" : ""}`,
    };
  };
  return (
    <>
      <div class="masks">
        {mask("EXEC", Operand.ExecLo)}
        {mask("VCC", Operand.VccLo)}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it is scrolled with the keys */}
      <ul class="scalars" aria-label="Scalar registers" tabIndex={0}>
        {scalars.map((history) => {
          const word = moment.word(history, 0);
          return (
            <li
              key={history.register}
              class={moment.isJustWritten(history) ? "marked" : history.steps[0] > step ? "unset" : ""}
              title={`0x${hexWord(word)}`}
            >
              <b>{history.name}</b> {/^(exec|vcc|mode)/.test(history.name) ? hexWord(word) : show(word)}
            </li>
          );
        })}
      </ul>
      <Grid
        label="Vector registers"
        rows={lanes.length}
        columns={vectors.map((history) => ({
          text: history.name,
          class: moment.isJustWritten(history) ? "marked" : undefined,
        }))}
        headWidth={158}
        columnWidth={format === "hex" ? 78 : 106}
        corner="lane"
        head={head}
        cell={cell}
        shownRow={recording.lane}
        shownColumn={vectors.findIndex((history) => moment.isJustWritten(history))}
      />
    </>
  );
}

function Stepper({ recording, format }: { readonly recording: Recording; readonly format: FormatName }): JSX.Element {
  const { pcs, cut } = recording;
  const [wanted, setStep] = useState(0);
  const step = Math.max(0, Math.min(wanted, pcs.length));
  const pc = pcs[step] ?? NO_PC;
  const goal = selected.value.pc;
  const visit = pcs.indexOf(goal, step + 1) >= 0 ? pcs.indexOf(goal, step + 1) : pcs.indexOf(goal);
  useEffect(() => {
    nextPc.value = pc;
    return () => {
      nextPc.value = NO_PC;
    };
  }, [pc]);
  const go = (to: number): void => {
    openFile.value = undefined;
    setStep(to);
  };
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== "F10") return;
      event.preventDefault();
      go(event.ctrlKey ? (visit < 0 ? step : visit) : step + (event.shiftKey ? -1 : 1));
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
  const { listing } = inspection.value?.guest ?? {};
  const lines = useMemo(() => listing?.text.split("\n") ?? [], [listing]);
  const instruction = listing && lines[listing.pcs.indexOf(pc)];
  return (
    <>
      <div class="bar">
        <button type="button" title="Shift+F10" onClick={() => go(step - 1)}>
          Back
        </button>
        <button type="button" title="F10" class="primary" onClick={() => go(step + 1)}>
          Step
        </button>
        <button
          type="button"
          title="Runs to the line that the cursor is on (Ctrl+F10)"
          disabled={visit < 0}
          onClick={() => go(visit)}
        >
          To cursor
        </button>
        <input
          class="gap"
          type="range"
          aria-label="Step"
          min={0}
          max={pcs.length}
          value={step}
          onInput={({ currentTarget }) => go(currentTarget.valueAsNumber)}
        />
        <span class="counter">
          {step} of {pcs.length}
        </span>
      </div>
      <div class="bar upcoming" aria-live="polite">
        {pc === NO_PC ? (
          <span class={cut && "error"}>{cut ?? "The wave has ended."}</span>
        ) : (
          <>
            <span class="quiet">Next</span>
            <PcLink pc={pc}>{instruction}</PcLink>
          </>
        )}
      </div>
      <Registers recording={recording} step={step} format={format} />
    </>
  );
}

export function StepView(): JSX.Element {
  const answer = useAnswer(
    (signal) => runner.call(project.value, signal, "record", thread.value),
    [project.value, thread.value],
  );
  const [format, setFormat] = useState<FormatName>("auto");
  const recording = answer.value;
  const current = thread.value ?? recording?.thread;
  return (
    <div class="pane" aria-busy={answer.isPending}>
      <StarterNote />
      <div class="bar">
        {current && <ThreadFields current={current} grid={recording?.grid} />}
        <span class="gap" />
        <Choice
          label="Values"
          value={format}
          options={labelled(Object.keys(FORMATS) as FormatName[])}
          onChange={setFormat}
        />
      </div>
      {recording ? (
        <Stepper recording={recording} format={format} />
      ) : (
        <Waiting answer={answer} doing="Recording the wave" />
      )}
    </div>
  );
}
