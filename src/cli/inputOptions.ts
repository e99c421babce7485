/** The options of the commands that take code without a job. `InputFlags` holds their values. */

import { type Command, Option } from "commander";
import { assignment, oneOf, size3, wholeNumber } from "./parsers.js";

export function lowerCase(text: string): string {
  return text.toLowerCase();
}

export function withInputOptions(command: Command): Command {
  return command
    .optionsGroup("For code without a job (what is left out is inferred):")
    .option("--arch <name>", "the processor, or the one to take from a bundle", lowerCase)
    .option("--wave <n>", "the wave size: 32 or 64", oneOf([32, 64]))
    .addOption(new Option("--stage <name>", "the stage").choices(["compute", "vertex", "pixel"]))
    .option("--workgroup-size <x,y,z>", "the threads of a workgroup", size3)
    .option("--user-sgprs <n>", "how many SGPRs hold user data", wholeNumber(0, 32))
    .option("--lds <bytes>", "a compute shader's LDS", wholeNumber(0, 0x1_0000))
    .option(
      "--register <name=value>",
      "a hardware register, as in a job",
      assignment(/^\w+$/, wholeNumber(0, 2 ** 32 - 1)),
    )
    .option("--image <slot=kind>", "an image's type or format, as in 0=3D,8_8_8_8_UINT", assignment(/^\d+$/, String))
    .option("--header <file>", "the code's AGC header (default: <name>.agc, if it is there)")
    .option("--fetch <file>", "the fetch shader that a vertex shader calls")
    .option("--link <file>", "the pixel shader that a vertex shader feeds")
    .option("--kernel <name>", "take only this kernel")
    .option("--dynamic-lds <bytes>", "LDS after a kernel's own", wholeNumber(0, 0x1_0000))
    .option("--stack <bytes>", "a lane's scratch for a kernel's dynamic stack", wholeNumber(0, 0x4_0000))
    .optionsGroup("Options:");
}
