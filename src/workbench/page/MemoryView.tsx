/** What a whole run on the interpreter leaves in memory. */

import { batch } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { floatText, hexWord } from "../../debug/registers.js";
import { floatOf } from "../../formats/elements.js";
import { count } from "../../formats/messages.js";
import { hex } from "../../guest/addresses.js";
import type { Point, Project, RegionResult, RunResult } from "../protocol.js";
import { runner } from "./client.js";
import { Choice, Empty, labelled, Waiting } from "./controls.js";
import { type Cell, Grid, MAX_ROWS } from "./Grid.js";
import { StarterNote } from "./StarterNote.js";
import { inspection, project, thread, view } from "./state.js";
import { useAnswer } from "./useAnswer.js";

interface Format {
  readonly bytes: number;
  readonly width: number;
  readonly show: (data: DataView, at: number) => string;
}

const FORMATS = {
  hex: { bytes: 4, width: 82, show: (data, at) => hexWord(data.getInt32(at, true)) },
  u32: { bytes: 4, width: 92, show: (data, at) => String(data.getUint32(at, true)) },
  i32: { bytes: 4, width: 98, show: (data, at) => String(data.getInt32(at, true)) },
  f32: { bytes: 4, width: 116, show: (data, at) => floatText(data.getInt32(at, true)) },
  f16: {
    bytes: 2,
    width: 84,
    show: (data, at) =>
      String(Number(floatOf("f16", Uint8Array.of(data.getUint8(at), data.getUint8(at + 1))).toPrecision(4))),
  },
  f64: { bytes: 8, width: 190, show: (data, at) => String(data.getFloat64(at, true)) },
  u16: { bytes: 2, width: 56, show: (data, at) => String(data.getUint16(at, true)) },
  u8: { bytes: 1, width: 42, show: (data, at) => String(data.getUint8(at)) },
} as const satisfies Record<string, Format>;
type FormatName = keyof typeof FORMATS;

/** A run is kept while the project stays the same, so that a visit to another view doesn't repeat it. */
const runs = new WeakMap<Project, RunResult>();

async function run(current: Project, signal: AbortSignal): Promise<RunResult> {
  const result = runs.get(current) ?? (await runner.call(current, signal, "run"));
  runs.set(current, result);
  return result;
}

function firstChange({ before, after }: RegionResult): number {
  return after.findIndex((byte, at) => byte !== before[at]);
}

function suitedFormat({ picture }: RegionResult): FormatName {
  const [, bits, kind] = /(8|16|32)(float|uint|sint|unorm)/.exec(picture?.format ?? "") ?? [];
  if (bits === "8") return "u8";
  if (bits === "16") return kind === "float" ? "f16" : "u16";
  return ({ float: "f32", uint: "u32", sint: "i32" } as const)[kind as "float"] ?? "hex";
}

function Picture({
  picture,
  point,
  onPoint,
}: {
  readonly picture: NonNullable<RegionResult["picture"]>;
  readonly point: Point | undefined;
  readonly onPoint: (point: Point) => void;
}): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height, pixels } = picture;
  useEffect(
    () => canvas.current?.getContext("2d")?.putImageData(new ImageData(pixels.slice(), width, height), 0, 0),
    [pixels, width, height],
  );
  const choose = (x: number, y: number): void =>
    onPoint({
      x: Math.max(0, Math.min(width - 1, Math.floor(x))),
      y: Math.max(0, Math.min(height - 1, Math.floor(y))),
    });
  const onClick = ({ clientX, clientY }: MouseEvent): void => {
    const box = (canvas.current as HTMLElement).getBoundingClientRect();
    choose(((clientX - box.left) / box.width) * width, ((clientY - box.top) / box.height) * height);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    choose((point?.x ?? 0) + step[0], (point?.y ?? 0) + step[1]);
  };
  return (
    <div class="picture">
      <div style={{ width: `min(100cqw, ${(100 * width) / height}cqh)` }}>
        <canvas
          ref={canvas}
          width={width}
          height={height}
          tabIndex={0}
          aria-label="Picture: click or use the arrow keys to choose a pixel"
          onClick={onClick}
          onKeyDown={onKeyDown}
        />
        {point && (
          <i style={{ left: `${(100 * (point.x + 0.5)) / width}%`, top: `${(100 * (point.y + 0.5)) / height}%` }} />
        )}
      </div>
    </div>
  );
}

function stepPixel({ x, y }: Point): void {
  batch(() => {
    if (inspection.value?.guest?.stage !== "pixel") project.value = { ...project.value, shader: undefined };
    thread.value = { stage: "pixel", x, y };
    view.value = "Step";
  });
}

function RegionView({
  region,
  children,
}: {
  readonly region: RegionResult;
  readonly children: JSX.Element;
}): JSX.Element {
  const { before, after, address, picture } = region;
  const [name, setName] = useState(suitedFormat(region));
  const [point, setPoint] = useState<Point>();
  const [offset, setOffset] = useState(useMemo(() => Math.max(0, firstChange(region)), [region]));
  const { bytes, width, show } = FORMATS[name];
  const columns = bytes === 1 ? 16 : bytes === 8 ? 4 : 8;
  const rowBytes = columns * bytes;
  const start = offset - (offset % (MAX_ROWS * rowBytes));
  const [was, data] = [before, after].map((array) => new DataView(array.buffer, array.byteOffset, array.length));
  const marked = point && picture ? picture.texelBytes : 0;

  const cell = (row: number, column: number): Cell => {
    const at = start + row * rowBytes + column * bytes;
    if (at + bytes > after.length) return { text: "" };
    const isChanged = after.subarray(at, at + bytes).some((byte, n) => byte !== before[at + n]);
    const isMarked = at + bytes > offset && at < offset + marked;
    return {
      text: show(data, at),
      class: isMarked ? "marked" : isChanged ? "written" : "quiet",
      title: isChanged ? `was ${show(was, at)}` : undefined,
    };
  };
  const onPoint = (chosen: Point): void => {
    setPoint(chosen);
    if (picture) setOffset((chosen.y * picture.width + chosen.x) * picture.texelBytes);
  };
  const goTo = (text: string): void => {
    setPoint(undefined);
    setOffset(Math.max(0, Math.min(after.length - 1, Math.floor(Number(text) || 0))));
  };
  const isDraw = inspection.value?.guest?.stage !== "compute";
  return (
    <>
      <div class="bar">
        {children}
        <Choice label="As" value={name} options={labelled(Object.keys(FORMATS) as FormatName[])} onChange={setName} />
        <label class="field">
          <span>Offset</span>
          <input value={hex(offset)} onChange={({ currentTarget }) => goTo(currentTarget.value)} />
        </label>
        <span class="quiet">
          {count(after.length, "byte")} at {hex(address)}
          {picture && `, ${picture.width} × ${picture.height} ${picture.format}`}
        </span>
        <span class="gap" />
        {point &&
          (isDraw ? (
            <button type="button" onClick={() => stepPixel(point)}>
              Step pixel {point.x},{point.y}
            </button>
          ) : (
            <span>
              pixel {point.x},{point.y}
            </span>
          ))}
      </div>
      {picture && <Picture picture={picture} point={point} onPoint={onPoint} />}
      <Grid
        label="Memory"
        rows={Math.min(MAX_ROWS, Math.ceil((after.length - start) / rowBytes))}
        columns={Array.from({ length: columns }, (_, n) => ({ text: `+${(n * bytes).toString(16)}` }))}
        headWidth={84}
        columnWidth={width}
        corner="offset"
        head={(row) => ({ text: (start + row * rowBytes).toString(16).padStart(6, "0") })}
        cell={cell}
        shownRow={Math.floor((offset - start) / rowBytes)}
      />
    </>
  );
}

function Verdict({ result: { fault, mismatches, expectations } }: { readonly result: RunResult }): JSX.Element | null {
  const wrong = fault === undefined ? mismatches : [fault];
  if (wrong.length > 0)
    return (
      <div class="bar note error" role="alert">
        {wrong.join("\n")}
      </div>
    );
  return expectations === 0 ? null : <div class="bar note good">Memory holds what the job expects.</div>;
}

export function MemoryView(): JSX.Element {
  const current = project.value;
  const answer = useAnswer((signal) => run(current, signal), [current]);
  const [chosen, setChosen] = useState<string>();
  const result = answer.value;
  const written = useMemo(() => result?.regions.filter((region) => firstChange(region) >= 0) ?? [], [result]);
  if (result === undefined)
    return (
      <div class="pane">
        <StarterNote />
        <Waiting answer={answer} doing="Running on the interpreter" />
      </div>
    );
  const { regions } = result;
  const region =
    regions.find(({ name }) => name === chosen) ??
    written.find(({ picture }) => picture) ??
    written[0] ??
    regions.at(0);
  const options = regions.map((one) => [one.name, written.includes(one) ? `${one.name} (written)` : one.name] as const);
  return (
    <div class="pane" aria-busy={answer.isPending}>
      <StarterNote />
      <Verdict result={result} />
      {region ? (
        <RegionView key={region.name} region={region}>
          <Choice label="Region" value={region.name} options={options} onChange={setChosen} />
        </RegionView>
      ) : (
        <Empty>The job has no memory.</Empty>
      )}
    </div>
  );
}
