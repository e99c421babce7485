import { describe, expect, test } from "vitest";
import { assemble } from "../../src/isa/assemble.js";
import { disassemble } from "../../src/isa/disassemble.js";
import { InputError } from "../../src/isa/errors.js";
import { type Architecture, processorNamed } from "../../src/isa/processor.js";
import { hex, llvmAssemble, llvmAssembleProgram } from "./llvm.js";
import { Random } from "./samples.js";

const PS5: Architecture = { processor: processorNamed("gfx1013"), wave: 32 };
const PS4: Architecture = { processor: processorNamed("gfx700"), wave: 64 };

const SPELLINGS = `
  v_add_f32 v0, v1, s2
  v_add_f32 v0, -v1, abs(v2)
  v_add_f32 v0, neg(1.0), v1
  v_add_f32 v0, -|2|, v1
  v_add_f32 v0, 1.5e3, v1
  v_add_f32 v0, 0x3f800000, v1
  v_add_f32_e64 v0, abs(lit(0)), v1 mul:1
  v_add_f16 v0, 0.1, v1
  v_add_f16 v0, -100, v1
  v_add_f16 v0, 3.0517578125e-5, v1
  v_add_f64 v[0:1], 0.1, v[2:3]
  v_add_f64 v[0:1], 0x3ff00000, v[2:3]
  v_add_f64 v[0:1], |100.0|, v[2:3]
  v_add_nc_u16 v0, -100, v1
  v_add_nc_u16 v0, 0xffff, v1
  v_pk_add_f16 v0, 1.5, v1 op_sel_hi:[0,0]
  v_cndmask_b32 v0, v1, v2
  v_cndmask_b32 v0, neg(1.0), v1, vcc_lo
  v_cndmask_b32 v0, v1, v2, s0
  v_cmp_lt_u32 v0, v1
  v_cmp_lt_u32 vcc_lo, v0, 5
  v_mov_b32 v0, v1 src0_sel:BYTE_1
  v_mov_b32 v0, sext(v1)
  v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0
  v_mov_b32 v0, v1 dpp8:[7,6,5,4,3,2,1,0] fi:1
  v_mov_b32 v[0], s[1:1]
  v_mov_b32 v[1+2], scc
  V_MOV_B32 v0, 1 << 4 + 1
  s_mov_b32 s0, 0b101 | 010 * 2
  s_mov_b32 s0, ~0x7f
  s_mov_b32 s0, lit(1)
  s_mov_b64 s[0:1], -100
  s_movk_i32 s0, -2
  s_load_dword s0, s[0:1]
  s_load_dword s0, s[0:1], s2 offset:-4 glc
  s_waitcnt 0
  s_waitcnt vmcnt(17) & lgkmcnt(0)
  s_waitcnt_depctr 0xffe3
  s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 4)
  s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
  s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT)
  s_version UC_VERSION_GFX10 | UC_VERSION_W32_BIT
  ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, "01pip")
  ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM, 1, 0, 3, 2)
  ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, 8, 3)
  ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, 16)
  ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE, 32)
  ds_swizzle_b32 v0, v1 offset:swizzle(ROTATE, 1, 5)
  ds_swizzle_b32 v0, v1 offset:swizzle(FFT, 3)
  tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_NUM_FORMAT_FLOAT, BUF_DATA_FORMAT_32]
  image_sample v[0:1], [v4, v2], s[0:7], s[8:11] dmask:0x3 dim:2D
  image_sample_d v0, v[0:7], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
  exp mrt0 v0, v0, v1, v1 done compr vm
  exp prim v0, off, off, off done
  exp null off, off, off, off done vm`
  .trim()
  .split(/\n */);

test("the other spellings that LLVM takes give its bytes", () => {
  const theirs = llvmAssemble(SPELLINGS, PS5);
  expect(SPELLINGS.map((text) => [text, hex(assemble(text, PS5))])).toEqual(
    SPELLINGS.map((text, i) => [text, theirs[i]]),
  );
});

test("labels, symbols, comments and directives give LLVM's bytes", () => {
  const text = `
    .text
    .globl start
    .set rows, 3
    stride = rows * 4
    start: s_getpc_b64 s[0:1]     ; a comment
    here:  s_add_u32 s0, s0, table - here // another
           s_mov_b32 s2, here - start /* small, but a literal,
           because it rests on labels */
           s_mov_b32 s3, stride
           # a whole line
    .Lloop: v_add_nc_u32 v[rows], (stride + 1) * 2, v0
           s_cbranch_scc1 .Lloop
           s_branch end
           .p2align 5
    table: .long end - table, . - table, -1
           .byte 1, 255, -128
           .p2align 2, 0xee
           .short 0x1234, 7
           .quad 0x123456789abcdef0
           .float 1.5, -2
           .double 0.1
           .zero 4
           .fill 2, 4, 0xbf9f0000
    end:   s_endpgm`;
  expect(hex(assemble(text, PS5))).toBe(llvmAssembleProgram(text, PS5));
  expect(hex(assemble(text.replaceAll("\n", "\r\n"), PS5))).toBe(hex(assemble(text, PS5)));
});

test("a @rel32 value counts from its literal", () => {
  const relative = "f: s_endpgm\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, f@rel32@lo+4\ns_addc_u32 s1, s1, f@rel32@hi+12";
  const plain = "s_endpgm\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, lit(-8)\ns_addc_u32 s1, s1, lit(-1)";
  expect(assemble(relative, PS5)).toEqual(assemble(plain, PS5));
});

test("a symbol may rest on a chain of later ones", () => {
  expect(hex(assemble(".long a\na = b + 1\nb = c + 1\nc = end\nend:", PS5))).toBe("06000000");
});

describe("an error gives the place and the cause", () => {
  test.each([
    ["v_frob_b32 v0", '1:1: unknown instruction "v_frob_b32"'],
    ["v_dot4_i32_i8 v0, v1, v2, v3", "1:1: gfx1013 has no v_dot4_i32_i8 (gfx1011 has)"],
    ["v_addc_u32 v0, vcc, v1, v2, vcc", "1:1: gfx1013 spells v_addc_u32 as v_add_co_ci_u32"],
    ["v_fma_f32_sdwa v0, v1, v2, v3", "1:1: v_fma_f32 has no _sdwa form on gfx1013"],
    ["  v_mov_b32 v256, 0", "1:13: there is no v256: the last is v255"],
    ["s_mov_b64 s[1:2], 0", "1:11: 2 scalar registers must start at a multiple of 2"],
    ["s_mov_b64 s0, 0", "1:11: this operand takes 2 registers, not 1"],
    ["s_mov_b32 s0, v0", "1:15: this operand can't be v0: it takes a scalar register, an inline constant or a literal"],
    ["v_add_f32 v0, v1", "1:17: expected a vector register, a scalar register, an inline constant or a literal, found"],
    ["v_cmp_eq_u32 vcc, v0, v1", "1:14: this operand takes 1 register, not 2, as waves have 32 lanes"],
    ["v_fma_f32 v0, s0, s1, s2", "1:1: it reads 3 scalar registers or literals, and the constant bus carries only 2"],
    ["v_fma_f32 v0, 100, 200, v0", "1:20: an instruction has room for only one literal"],
    ["v_and_b32 v0, -v1, v2", "1:15: this operand takes no neg modifier"],
    ["v_add_f16 v0, 1.0e9, v1", "1:15: 1000000000 is out of the range of f16"],
    ["s_mov_b32 s0, 0x100000000", "1:15: 4294967296 doesn't fit in 32 bits"],
    ["v_mov_b32_dpp v0, v1", "1:1: DPP needs a pattern"],
    ["ds_read_b32 v0, v1 offset:65536", "1:27: offset must be from 0 to 65535, but is 65536"],
    ["ds_read_b32 v0, v1 glc", '1:20: "glc" is neither an operand nor a modifier'],
    ["ds_read_b32 v0, v1 offset:4 offset:8", "1:29: offset is given twice"],
    ["buffer_load_dword v0, v1, s[0:3], 0", "1:1: an address register needs offen or idxen"],
    ["global_atomic_add v0, v[1:2], v3, off", "1:1: an atomic has a destination exactly when it has glc"],
    ["image_load v0, v[0:1], s[0:7] dmask:0x3 dim:2D", "1:12: this operand takes 2 registers, not 1"],
    ["image_load v0, v[0:1], s[0:7] dmask:0x1", "1:1: dim is missing"],
    ["s_nop 0\ns_branch nowhere", '2:10: "nowhere" is not defined'],
    ["a: s_nop 0\na: s_nop 0", '2:1: "a" is already defined'],
    ["s_branch far\n.zero 131072\nfar:", "1:10: the target is 32768 words away"],
    [".long 1 / 0", "1:9: division by zero"],
    [".long 09", '1:7: "09" is not an integer'],
    [".byte 1\ns_nop 0", "2:1: an instruction must start on a word boundary"],
    [".zero end\nend:", "1:7: the size can't depend on a label"],
    [".macro m", "1:1: the directive .macro is not supported"],
    [`.long ${"(".repeat(10000)}`, "1:107: the expression is nested too deeply"],
  ])("%#", (text, message) => {
    expect(() => assemble(text, PS5, "a.s")).toThrow(`a.s:${message}`);
  });

  test("of every faulty line", () => {
    expect(() => assemble("bad\ns_nop 0\nworse", PS5, "a.s")).toThrow(/^a\.s:1:1: .*\na\.s:3:1: .*$/);
  });

  test("of symbols that never settle", () => {
    expect(() => assemble("a = b + 1\nb = a + 1", PS5, "a.s")).toThrow(
      "a.s: some symbols are defined in terms of each other",
    );
  });

  test("of what GCN lacks", () => {
    expect(() => assemble("v_fma_f32 v0, 100, v0, v0", PS4)).toThrow("1:15: this operand can't be the literal 100");
    expect(() => assemble("s_mov_b32 null, 0", PS4)).toThrow("1:11: this processor has no register null");
  });

  test("and damaged text never gives anything else", () => {
    const random = new Random(5);
    let refused = 0;
    for (let i = 0; i < 3000; i++) {
      const text = random.pick(SPELLINGS);
      const at = random.below(text.length);
      const damage = random.pick(["", ...'-|()[]:,."@ 09sv', "99999999999999999999", "constructor"]);
      try {
        assemble(text.slice(0, at) + damage + text.slice(at + random.below(4)), PS5);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        refused++;
      }
    }
    expect(refused).toBeGreaterThan(1500);
  });
});

describe("disassemble", () => {
  test("labels the targets of branches, counting from the start that it is given", () => {
    const code = assemble("top: s_cbranch_scc0 end\ns_branch top\ns_branch 100\nend:", PS5);
    expect(disassemble(code, PS5, 0x100)).toBe(
      "L0100:\n    s_cbranch_scc0 L010c\n    s_branch L0100\n    s_branch 100\nL010c:\n",
    );
  });

  test("doesn't let data swallow a branch's target", () => {
    const code = assemble("s_branch over\n.long 0xd54b0000\nover: s_endpgm", PS5);
    expect(disassemble(code, PS5)).toBe("    s_branch L0008\n    .long 0xd54b0000\nL0008:\n    s_endpgm\n");
  });

  test("gives what llvm-mc would refuse as data, with the text beside it", () => {
    const intoVcc = ".long 0xf4200034, 0xfa000000";
    expect(disassemble(assemble(intoVcc, PS5), PS5)).toBe(
      `    ${intoVcc} ; s_buffer_load_dword s0, s[104:107], null\n`,
    );
    const sample = "image_sample_a v0, v[0:1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D";
    expect(disassemble(assemble(sample, PS5), PS5)).toBe(`    .long 0xf0800109, 0x00400000 ; ${sample}\n`);
  });
});
