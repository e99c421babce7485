import { count } from "../formats/messages.js";
import { performSteps, planSteps, poolFor } from "./batch.js";
import type { ShaderInfo } from "./infoTask.js";
import { describeAssumption } from "./inputFile.js";
import type { Outcome } from "./outcome.js";
import type { InfoOptions } from "./tasks.js";

const LABEL_WIDTH = 13;

function floatsOf(mode: number): string {
  const onOff = (bit: number): string => ((mode >> bit) & 1 ? "on" : "off");
  return `FLOAT_MODE 0x${(mode & 0xff).toString(16)}, DX10_CLAMP ${onOff(8)}, IEEE ${onOff(9)}`;
}

function bindingsOf({ bindings = [] }: ShaderInfo): string[] {
  return bindings.map((entry) => {
    const detail = entry.type === "sampler" ? (entry.compare ? ", comparing" : "") : `, ${entry.view}, ${entry.texels}`;
    return `binding ${entry.binding}: ${entry.type} of slot ${entry.slot}${detail}`;
  });
}

function rowsOf(info: ShaderInfo): Record<string, readonly (string | false)[] | undefined> {
  const {
    stage,
    wave,
    instructions,
    sgprs = 0,
    vgprs = 0,
    userSgprs,
    mode,
    buffers = 0,
    images = 0,
    samplers = 0,
  } = info;
  const user = userSgprs === undefined ? "" : `, ${userSgprs} with user data`;
  const counts = [count(buffers, "buffer"), count(images, "image"), count(samplers, "sampler")].join(", ");
  return {
    shader: [[stage, info.arch, wave && `wave${wave}`].filter(Boolean).join(", ")],
    code: [instructions !== undefined && count(instructions, "reachable instruction")],
    registers: [instructions !== undefined && `${count(vgprs, "VGPR")}, ${count(sgprs, "SGPR")}${user}`],
    floats: [mode !== undefined && floatsOf(mode)],
    workgroup: [info.workgroupSize?.join(" × ") ?? false],
    memory: [mode !== undefined && `${info.ldsBytes} bytes of LDS, ${info.scratchBytes} of scratch a lane`],
    arguments: info.arguments?.map(({ offset, size, kind, declaration }) =>
      `${declaration} (${kind}, ${count(size, "byte")} at ${offset})`.trim(),
    ),
    resources: info.bindings && [counts, ...bindingsOf(info)],
    lanes: [info.lanes !== undefined && `${info.lanes} mode: ${info.lanesReason}`],
    approximated: info.approximations,
    assumed: info.assumed?.map(describeAssumption),
    unsupported: info.unsupported.length > 0 ? info.unsupported : ["nothing"],
  };
}

function describe(outcome: Outcome): string {
  const info = outcome as ShaderInfo;
  const lines = Object.entries(rowsOf(info)).flatMap(([label, values = []]) =>
    values.filter(Boolean).map((value, index) => `  ${(index === 0 ? label : "").padEnd(LABEL_WIDTH)} ${value}`),
  );
  return [`${info.input}: ${info.kernel === undefined ? "" : `${info.kernel}, in `}${info.format}`, ...lines].join(
    "\n",
  );
}

export async function infoCommand(paths: readonly string[], options: InfoOptions): Promise<boolean> {
  const steps = await planSteps(paths, options, (input) => [{ ...input, kind: "info", options }], { takesCode: true });
  const pool = await poolFor(steps, options);
  try {
    return await performSteps(steps, pool, options, { success: describe, done: "described", isBulk: true });
  } finally {
    pool?.close();
  }
}
