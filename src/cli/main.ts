/** The command line. Each command's code is loaded only when it runs, which keeps start-up short. */

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Command, CommanderError, Option } from "commander";
import { withDisableOption, withThreadOptions } from "./debug/options.js";
import { lowerCase, withInputOptions } from "./inputOptions.js";
import { describeError, UsageError } from "./outcome.js";
import { print } from "./output.js";
import { commaList, oneOf, wholeNumber } from "./parsers.js";

const enum ExitStatus {
  Success,
  InputFailed,
  WrongUsage,
}

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));

const program = new Command("wavelift")
  .description(description)
  .version(version)
  .option("--debug", "show the stack trace of an internal error")
  .showHelpAfterError("(add --help for the usage)")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ writeOut: print })
  .exitOverride();

/** A command's function says whether all its inputs went well. */
function action<Input, Options>(
  load: () => Promise<(input: Input, options: Options) => boolean | Promise<boolean>>,
): (input: Input, options: Options, command: Command) => Promise<void> {
  return async (input, _options, command) => {
    const ok = await (await load())(input, command.optsWithGlobals() as Options);
    process.exitCode = ok ? ExitStatus.Success : ExitStatus.InputFailed;
  };
}

function withAlignment(command: Command): Command {
  return command.addOption(
    new Option(
      "--alignment <machine>",
      "console: round unaligned addresses down (default: a job's own, or pc)",
    ).choices(["pc", "console"]),
  );
}

function withTranslationOptions(command: Command): Command {
  return withAlignment(command)
    .addOption(
      new Option("--float <level>", "how closely floats follow AMD's").choices(["fast", "exact"]).default("fast"),
    )
    .addOption(
      new Option("--lanes <mapping>", "wave: always a subgroup a wave").choices(["auto", "wave"]).default("auto"),
    );
}

function withBatchOptions(command: Command): Command {
  return withTranslationOptions(command)
    .option("--workers <n>", "how many processes work at once", wholeNumber(1), availableParallelism())
    .option("--only-arch <names>", "take only jobs for one of these processors (a,b,...)", commaList)
    .option("--only-tag <tags>", "take only jobs that have one of these tags (a,b,...)", commaList)
    .option("--json", "print one JSON object a line");
}

function withBudget(command: Command): Command {
  return command.option(
    "--budget <n>",
    "the steps that the interpreter allows a workgroup or a draw's wave (default: 1e9)",
    wholeNumber(1),
  );
}

function withRunOptions(command: Command): Command {
  return withBudget(command)
    .option("--device <name>", "a Vulkan device's number, or a part of its name")
    .option("--validate", "turn on Vulkan's validation layer; any message fails the job")
    .option("--timeout <seconds>", "stop a job on Vulkan after this long; 0 for never", wholeNumber(0, 2_000_000), 600);
}

function withCacheOptions(command: Command): Command {
  return command
    .option("--no-cache", "reuse nothing, not even between equal shaders")
    .option("--cache-dir <dir>", "where modules are kept for reuse (default: ~/.cache/wavelift/modules)");
}

const INPUTS = "jobs, dumps, hex words, assembly, code objects, or folders of them";

function withTextOptions(command: Command): Command {
  return command
    .option("--arch <name>", "the processor (default: what the file shows, or gfx1030)", lowerCase)
    .option("--wave <n>", "the wave size (default: what the file shows, or 64)", oneOf([32, 64]))
    .option("--json", "print the result as a JSON object");
}

const COMMANDS: Readonly<Record<string, (command: Command) => Command>> = {
  run: (command) =>
    withRunOptions(withBatchOptions(command))
      .description("run jobs and check what they expect")
      .argument("<job...>", "job files, or folders that hold *.job.json")
      .addOption(
        new Option("--backend <name>", "default: vulkan, or the interpreter where there is no device").choices([
          "vulkan",
          "interpreter",
        ]),
      )
      .option("--out <dir>", "write each region to DIR/<job name>/<region>.bin, and targets and pictures as PNG too")
      .action(action(async () => (await import("./runCommand.js")).runCommand)),

  compile: (command) =>
    withInputOptions(
      withDisableOption(withCacheOptions(withBatchOptions(command)))
        .description("compile to SPIR-V, with a .json that says how to launch it")
        .argument("<input...>", INPUTS)
        .option("--out <dir>", "where to write <name>.<stage>.spv and .json", "out")
        .option("--subgroup-size <n>", "the target's subgroup size", oneOf([4, 8, 16, 32, 64]), 32)
        .option(
          "--dump-after <pass>",
          "write the IR after a pass to <name>.<stage>.<pass>.ir (a,b,... or all)",
          commaList,
        )
        .option("--debug-lines", "embed the guest's code, and tie each SPIR-V instruction to a line of it"),
    ).action(action(async () => (await import("./compileCommand.js")).compileCommand)),

  info: (command) =>
    withInputOptions(
      withAlignment(command)
        .description("show a file's shaders: their registers, their resources and anything unsupported")
        .argument("<input...>", INPUTS)
        .option("--workers <n>", "how many processes work at once", wholeNumber(1), availableParallelism())
        .option("--json", "print one JSON object a line"),
    ).action(action(async () => (await import("./infoCommand.js")).infoCommand)),

  init: (command) =>
    withInputOptions(
      withAlignment(command)
        .description("write a job to start from")
        .argument("<file...>", "a compute shader, a code object, or one or both shaders of a draw")
        .option("-o, --out <file>", "where to write the job (default: <name>.job.json)")
        .option("--force", "replace a file that is there")
        .option("--json", "print the result as a JSON object"),
    ).action(action(async () => (await import("./initCommand.js")).initCommand)),

  serve: (command) =>
    withCacheOptions(command)
      .description("answer compile and plan requests on standard input and output (see docs/serve.md)")
      .action(async (_options, command: Command) => {
        const ok = await (await import("./serve/serveCommand.js")).serveCommand(command.optsWithGlobals());
        process.exitCode = ok ? ExitStatus.Success : ExitStatus.InputFailed;
      }),

  disasm: (command) =>
    withTextOptions(command)
      .description("print machine code as text in LLVM's syntax")
      .argument("<file>", "a dump, hex words, a listing, a code object or a job")
      .action(action(async () => (await import("./textCommands.js")).disasmCommand)),

  asm: (command) =>
    withTextOptions(command)
      .description("assemble text in LLVM's syntax to raw code")
      .argument("<file>", "assembly, a listing or hex words")
      .requiredOption("-o, --out <file>", "where to write the code")
      .action(action(async () => (await import("./textCommands.js")).asmCommand)),

  shrink: (command) =>
    withTextOptions(command)
      .description("rewrite machine code to do the same in fewer bytes")
      .argument("<file>", "raw code, assembly or a code object")
      .requiredOption("-o, --out <file>", "where to write the result, which is of the same kind")
      .option("--explain", "list each rewrite, and why each remaining long instruction stayed")
      .option("--keep-nans", "don't commute a float operation whose sources may both be NaN")
      .action(action(async () => (await import("./shrinkCommand.js")).shrinkCommand)),

  opcodes: (command) =>
    command
      .description("list a processor's instructions as exact, approximate or refused")
      .option("--arch <name>", "the processor", "gfx1030")
      .option("--json", "print the table as a JSON object")
      .action(async (options) => (await import("./opcodesCommand.js")).opcodesCommand(options)),

  diff: (command) =>
    withDisableOption(withRunOptions(withBatchOptions(command)))
      .description("find the first instruction, lane and register at which Vulkan parts from the interpreter")
      .argument("<job...>", "job files, or folders that hold *.job.json")
      .action(action(async () => (await import("./debug/diffCommand.js")).diffCommand)),

  trace: (command) =>
    withBudget(withThreadOptions(command))
      .description("print one lane's registers step by step, as the interpreter runs a job")
      .argument("<job>", "a job file")
      .option("--steps <n>", "stop after this many instructions", wholeNumber(1), 100_000)
      .option("--json", "print one JSON object a step")
      .action(action(async () => (await import("./debug/traceCommand.js")).traceCommand)),

  reduce: (command) =>
    withDisableOption(withRunOptions(withTranslationOptions(command)))
      .description("cut a job that mismatches, fails to compile or satisfies a command down to one that still does")
      .argument("<job>", "a job file")
      .option("-o, --out <dir>", "an empty or new folder for the result", "reduced")
      .option("--command <line>", "keep the jobs for which this shell command exits with 0; {} is the job's path")
      .option("--allow-invalid", "let a cut make the job fault or race on the interpreter")
      .option("--json", "print the result as a JSON object")
      .action(action(async () => (await import("./debug/reduceCommand.js")).reduceCommand)),

  devices: (command) =>
    command
      .description("list the Vulkan devices, and what probing finds on each")
      .option("--json", "print one JSON object a device")
      .action(async (_options, command: Command) => {
        const ok = await (await import("./debug/devicesCommand.js")).devicesCommand(command.optsWithGlobals());
        process.exitCode = ok ? ExitStatus.Success : ExitStatus.InputFailed;
      }),

  view: (command) =>
    command
      .description("serve the workbench, a page that shows and runs shaders, to this machine's browser")
      .argument("[file]", "an input to open in it")
      .option("--port <n>", "the port on 127.0.0.1; 0 for any that is free", wholeNumber(0, 65_535), 0)
      .action(action(async () => (await import("./viewCommand.js")).viewCommand)),
};

// Describing all the commands takes longer than parsing for one.
const named = Object.keys(COMMANDS).filter((name) => name === process.argv[2]);
for (const name of named.length > 0 ? named : Object.keys(COMMANDS)) COMMANDS[name](program.command(name));

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitStatus.Success : ExitStatus.WrongUsage;
  } else {
    console.error(`wavelift: ${describeError(error, program.opts().debug)}`);
    process.exitCode = error instanceof UsageError ? ExitStatus.WrongUsage : ExitStatus.InputFailed;
  }
}

/** With all work done and written, this only spares the engine collecting its garbage and taking its heap apart. */
function exitWhenIdle(): void {
  if (process.getActiveResourcesInfo().length === 0) process.exit();
  process.once("beforeExit", () => process.exit());
}

program.parseAsync().catch(fail).then(exitWhenIdle);
