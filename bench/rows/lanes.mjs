import { join } from "node:path";
import { decode, findControlFlow, Instruction, printInstruction } from "../../dist/lib/internals.js";
import { loadShaders } from "../support/shaders.mjs";

/** A `v_readlane` of a constant lane isn't among these, since compilers spill scalars that way. */
const CROSS_LANE = /dpp|permlane|permute|swizzle|readfirstlane|mbcnt|^s_bcnt|^s_ff[01]|^v_readlane_b32 \S+ \S+ \D/;

function hasCrossLaneCode({ shader }) {
  const instruction = new Instruction();
  for (const { start, end } of findControlFlow(shader.code, shader).blocks) {
    for (let pc = start; pc < end; pc += instruction.size) {
      decode(shader.code.words, pc, shader, instruction);
      if (CROSS_LANE.test(printInstruction(instruction, shader))) return true;
    }
  }
  return false;
}

export function measureLanes({ corpus }) {
  const [kernels, piglit] = ["kernels", "piglit"].map((folder) => {
    const optimised = loadShaders(join(corpus, folder), (name) => !name.includes("-O0."));
    const plain = optimised.filter((entry) => !hasCrossLaneCode(entry));
    const threads = plain.filter(({ info }) => info.lanes === "thread").length;
    return { share: threads / plain.length, text: `${Math.floor((100 * threads) / plain.length)}% of ${plain.length}` };
  });
  return [
    {
      measure: "kernels without cross-lane code that need no subgroup operation",
      figure: `${kernels.text} in \`kernels\`, ${piglit.text} in \`piglit\``,
      goal: "90%",
      isMet: Math.min(kernels.share, piglit.share) >= 0.9,
    },
  ];
}
