/** A finding in words. */

import type { Job } from "../../formats/job.js";
import { count } from "../../formats/messages.js";
import type { BoundShader } from "../../guest/draw.js";
import type { Shader, Stage } from "../../guest/shader.js";
import { formatPc } from "../../isa/errors.js";
import { describeAt } from "../../isa/print.js";
import { shadersOf } from "../jobs.js";
import { showWord } from "../registers.js";
import { describeThread } from "../threads.js";
import type { Finding } from "./diff.js";
import type { Difference } from "./differences.js";
import type { Parting } from "./replay.js";

const SHOWN_DIFFERENCES = 3;

function boundTo(job: Job, stage: Stage): BoundShader<Shader> {
  return shadersOf(job).find(({ shader }) => shader.stage === stage) as BoundShader<Shader>;
}

export function instructionAt(job: Job, stage: Stage, pc: number): string {
  const { shader } = boundTo(job, stage);
  return describeAt(shader.code.words, pc, shader);
}

function place(job: Job, stage: Stage, pc: number): string {
  return `${boundTo(job, stage).name}: ${formatPc(pc)}: ${instructionAt(job, stage, pc)}`;
}

function describeValues(job: Job, { kind, register, interpreter, vulkan, thread }: Parting): string {
  const both = (show: (value: number) => string): string =>
    `${show(interpreter)} on the interpreter, but ${show(vulkan)} on Vulkan`;
  if (kind === "bit") return `its bit of ${register} becomes ${both(String)}`;
  if (kind !== "path") return `${register} ${kind === "read" ? "is read as" : "becomes"} ${both(showWord)}`;
  const next = (pc: number): string =>
    pc < 0 ? "the end" : `${formatPc(pc)} (${instructionAt(job, thread.stage, pc)})`;
  return `from here it goes on to ${both(next)}`;
}

function describeParting(job: Job, parting: Parting): string[] {
  const { thread, lane, pc } = parting;
  return [
    `  ${place(job, thread.stage, pc)}`,
    `  in ${thread.stage === "compute" ? "" : `lane ${lane}, `}${describeThread(thread)}:`,
    `  ${describeValues(job, parting)}`,
  ];
}

function describeDifference({ region, offset, bytes, interpreter, vulkan, counts }: Difference): string {
  const extent = `${count(bytes, "byte")}${counts ? "" : " of which the job expects nothing"}`;
  return `"${region}" differs in ${extent}; the word at ${offset - (offset % 4)} is ${showWord(interpreter)} on the interpreter, but ${showWord(vulkan)} on Vulkan`;
}

function describeVerdict(job: Job, { verdict, parting, writer }: Finding): string[] {
  if (verdict === "same") return ["the interpreter and Vulkan agree"];
  if (parting && verdict === "parted") {
    const doubt = parting.reason === undefined ? [] : [`  this may be no fault: ${parting.reason}`];
    return ["the interpreter and Vulkan part at", ...describeParting(job, parting), ...doubt];
  }
  if (parting)
    return [
      "the results differ only as a host's may, first at",
      ...describeParting(job, parting),
      `  ${parting.reason}`,
    ];
  if (verdict === "drifted") return ["the results differ only because the host puts other pixels in a wave"];
  const summary = "no register that was compared accounts for the difference";
  if (writer === undefined) return [summary];
  const { pc, thread } = writer;
  if (pc === undefined)
    return [`${summary} in ${describeThread(thread)}; look at coverage, depth and the target's format`];
  return [
    `${summary}; it is first seen in what is written by`,
    `  ${place(job, thread.stage, pc)}`,
    `  in ${describeThread(thread)}`,
  ];
}

export function describeFinding(job: Job, finding: Finding): string {
  const { trap, differences, notes } = finding;
  return [
    ...describeVerdict(job, finding),
    ...(trap === undefined ? [] : [`only Vulkan reports ${trap}`]),
    ...differences.slice(0, SHOWN_DIFFERENCES).map(describeDifference),
    ...notes.map((note) => `note: ${note}`),
  ].join("\n");
}
