/** Shaders as emulators dump them. */
import { architectureNamed } from "../../src/guest/architecture.js";
import { assemble } from "../../src/isa/assemble.js";

export const code = (text: string, arch = "gfx1030", wave: 32 | 64 = 64) =>
  assemble(text, architectureNamed(arch, wave));

/** For wave32, with workgroups of 128 and five user SGPRs. */
export const COMPUTE = `
  v_lshl_add_u32 v0, s5, 7, v0
  v_cmp_gt_u32 vcc_lo, s4, v0
  s_and_saveexec_b32 s6, vcc_lo
  s_cbranch_execz done
  buffer_store_dword v0, v0, s[0:3], 0 idxen
done:
  s_endpgm`;

export const PIXEL = `
  s_mov_b32 m0, s2
  s_load_dwordx8 s[8:15], s[0:1], 0
  s_load_dwordx4 s[4:7], s[0:1], 0x20
  v_interp_p1_f32 v2, v0, attr0.x
  v_interp_p2_f32 v2, v1, attr0.x
  v_interp_mov_f32 v3, p0, attr1.x
  v_mov_b32 v4, 1.0
  image_sample v[0:3], v[2:4], s[8:15], s[4:7] dmask:0xf dim:SQ_RSRC_IMG_3D
  exp mrt1 v0, v1, v2, v3 done vm
  s_endpgm`;

export const GCN_PIXEL = PIXEL.replace(" dim:SQ_RSRC_IMG_3D", "").replace("v[2:4]", "v[2:3]");

export const VERTEX = `
  buffer_load_format_xyzw v[4:7], v0, s[4:7], 0 idxen
  exp pos0 v4, v5, v6, v7 done
  exp param1 v4, v5, v6, v7
  s_endpgm`;

export function withOrbisFooter(text: string, type: number, { marked = true } = {}): Uint8Array {
  const plain = code(`${marked ? ".long 0xbeeb03ff, (end - 8) / 8" : ""}\n${text}\n.p2align 3\nend:`, "gfx700");
  const footer = Buffer.alloc(28);
  footer.write("OrbShdr");
  footer.writeUInt32LE((plain.length << 8) | (type << 2), 8);
  return Buffer.concat([plain, footer]);
}

/** Registers are by their offsets in dwords. */
export function agcHeader(type: number, sh: number[][], context: number[][] = [], body?: Uint8Array): Uint8Array {
  const lists = Buffer.from(new Uint32Array([...sh, ...context].flat()).buffer);
  const header = Buffer.alloc(0x60);
  const size = header.length + lists.length;
  header.write("1234");
  header.writeUInt32LE(0x18, 4);
  if (body) header.writeUInt32LE(size - 0x10, 0x10);
  header.writeUInt32LE(0x60 + 8 * sh.length - 0x18, 0x18);
  header.writeUInt32LE(0x60 - 0x20, 0x20);
  header.writeUInt32LE(size, 0x40);
  header.writeUInt32LE(body?.length ?? 0, 0x44);
  header.set([type, context.length, sh.length], 0x5a);
  return Buffer.concat([header, lists, body ?? new Uint8Array()]);
}

export function hexWords(bytes: Uint8Array): string[] {
  return [...new Uint32Array(new Uint8Array(bytes).buffer)].map((word) => word.toString(16).padStart(8, "0"));
}

/** As RADV_DEBUG=shaders prints a shader that reads constant data. */
export const RADV_LOG = `shader: MESA_SHADER_COMPUTE
impl main {
	vec1 32 ssa_0 = load_const (0x00000000 = 0.000000)
}
BB0
	buffer_store_dword %66:s[8-11], v1: undef, 0, %5:v[0] disable_wqm
Compute Shader:
disasm:
BB0:
	s_getpc_b64 s[0:1]                                          ; be801f00
	s_add_u32 s0, 60, s0                                        ; 800000ff 0000003c
	s_cbranch_scc1 BB2                                          ; bf850003
	s_nop 0                                                     ; bf800000
	(then repeated 2 times)
BB2:
	(invalid instruction)                                       ; f4080034 fa000000
	s_endpgm                                                    ; bf810000

/* constant data */
[000000] 3f800000 00000007

*** SHADER STATS ***
SGPRs: 128
`;
