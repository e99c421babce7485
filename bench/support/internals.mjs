// What the benchmarks need beyond the library. The build bundles it with the library, so that they time the same code.
export { readerBeside } from "../../dist/cli/files.js";
export { compile } from "../../dist/compile.js";
export { parseJob, prepareJob } from "../../dist/formats/job.js";
export { readJob } from "../../dist/formats/jobInput.js";
export { assemble } from "../../dist/index.js";
export { interpret } from "../../dist/interpreter/interpret.js";
export { findControlFlow } from "../../dist/isa/controlFlow.js";
export { decode } from "../../dist/isa/decode.js";
export { Instruction } from "../../dist/isa/instruction.js";
export { printInstruction } from "../../dist/isa/print.js";
export { analyseShader } from "../../dist/library/analysis.js";
export { inputsOf, loadLinked } from "../../dist/library/compileInput.js";
export { execute } from "../../dist/semantics/execute.js";
export { openDevice } from "../../dist/vulkan/device.js";
