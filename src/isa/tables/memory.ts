import { Encoding } from "../opcode.js";
import { ABSENT, type Row, row, rows } from "./rows.js";

const SMEM = `
  00 00  s_load_dword               b32 =
  01 01  s_load_dwordx2             b64 =
  02 02  s_load_dwordx4             b128 =
  03 03  s_load_dwordx8             b256 =
  04 04  s_load_dwordx16            b512 =
  05 -   s_scratch_load_dword       b32 =   gfx10.1
  06 -   s_scratch_load_dwordx2     b64 =   gfx10.1
  07 -   s_scratch_load_dwordx4     b128 =  gfx10.1
  08 08  s_buffer_load_dword        b32 =   descriptor
  09 09  s_buffer_load_dwordx2      b64 =   descriptor
  0a 0a  s_buffer_load_dwordx4      b128 =  descriptor
  0b 0b  s_buffer_load_dwordx8      b256 =  descriptor
  0c 0c  s_buffer_load_dwordx16     b512 =  descriptor
  10 -   s_store_dword              = b32   gfx10.1
  11 -   s_store_dwordx2            = b64   gfx10.1
  12 -   s_store_dwordx4            = b128  gfx10.1
  15 -   s_scratch_store_dword      = b32   gfx10.1
  16 -   s_scratch_store_dwordx2    = b64   gfx10.1
  17 -   s_scratch_store_dwordx4    = b128  gfx10.1
  18 -   s_buffer_store_dword       = b32   descriptor gfx10.1
  19 -   s_buffer_store_dwordx2     = b64   descriptor gfx10.1
  1a -   s_buffer_store_dwordx4     = b128  descriptor gfx10.1
  -  1d  s_dcache_inv_vol           =       no-address
  1f -   s_gl1_inv                  =       no-address
  20 1f  s_dcache_inv               =       no-address
  21 -   s_dcache_wb                =       no-address gfx10.1
  24 1e  s_memtime                  b64 =   no-address
  25 -   s_memrealtime              b64 =   no-address
  26 -   s_atc_probe                =       decimal
  27 -   s_atc_probe_buffer         =       decimal descriptor
  28 -   s_dcache_discard           =       gfx10.1
  29 -   s_dcache_discard_x2        =       gfx10.1
  2a -   s_get_waveid_in_workgroup  b32 =   no-address gfx10.1
`;

/** What buffer, flat, global and scratch memory share; `*` stands for the kind. */
const TRANSFERS = `
  08 08  *_load_ubyte          b32 =
  09 09  *_load_sbyte          b32 =
  0a 0a  *_load_ushort         b32 =
  0b 0b  *_load_sshort         b32 =
  0c 0c  *_load_dword          b32 =
  0d 0d  *_load_dwordx2        b64 =
  0e 0e  *_load_dwordx4        b128 =
  0f 0f  *_load_dwordx3        b96 =
  18 18  *_store_byte          = b32
  19 -   *_store_byte_d16_hi   = b32
  1a 1a  *_store_short         = b32
  1b -   *_store_short_d16_hi  = b32
  1c 1c  *_store_dword         = b32
  1d 1d  *_store_dwordx2       = b64
  1e 1e  *_store_dwordx4       = b128
  1f 1f  *_store_dwordx3       = b96
  20 -   *_load_ubyte_d16      b32 =
  21 -   *_load_ubyte_d16_hi   b32 =
  22 -   *_load_sbyte_d16      b32 =
  23 -   *_load_sbyte_d16_hi   b32 =
  24 -   *_load_short_d16      b32 =
  25 -   *_load_short_d16_hi   b32 =
`;

const GLOBAL = `
  16 -   global_load_dword_addtid   b32 =      no-address gfx10.3
  17 -   global_store_dword_addtid  = b32      no-address gfx10.3
  34 -   global_atomic_csub         b32 = b32  atomic gfx10.3
`;

const MUBUF = `
  26 -   buffer_load_format_d16_hi_x   b32 =
  27 -   buffer_store_format_d16_hi_x  = b32
  34 -   buffer_atomic_csub            b32 = b32  atomic gfx10.3
  -  70  buffer_wbinvl1_vol            =          no-address
  -  71  buffer_wbinvl1                =          no-address
  71 -   buffer_gl0_inv                =          no-address
  72 -   buffer_gl1_inv                =          no-address
`;

/** In the order of their numbers, which have a gap after `sub`. */
const INTEGER_ATOMICS = "swap cmpswap add sub smin umin smax umax and or xor inc dec".split(" ");
const ATOMICS = [...INTEGER_ATOMICS.slice(0, 4), "", ...INTEGER_ATOMICS.slice(4), "fcmpswap", "fmin", "fmax"];

/** Each verb for 32 bits and, 0x20 numbers on, for 64. A compare-and-swap takes two values. */
function atomicRows(encoding: Encoding, kind: string, verbs: string[], first: number, notes = ""): Row[] {
  const onGcn = encoding === Encoding.Flat || encoding === Encoding.Mubuf;
  return [32, 64].flatMap((bits) =>
    verbs.flatMap((verb, index) => {
      if (verb === "") return [];
      const number = first + index + (bits === 64 ? 0x20 : 0);
      const name = `${kind}_atomic_${verb}${bits === 64 ? "_x2" : ""}`;
      const operands = `b${bits} = b${verb.endsWith("cmpswap") ? 2 * bits : bits} atomic ${notes}`;
      return row(encoding, number, onGcn ? number : ABSENT, name, operands);
    }),
  );
}

function transferRows(encoding: Encoding, kind: string): Row[] {
  const all = rows(encoding, TRANSFERS.replaceAll("*", kind));
  const onGcn = encoding === Encoding.Flat || encoding === Encoding.Mubuf;
  return onGcn ? all : all.map((transfer) => ({ ...transfer, gcn: ABSENT }));
}

/** Four loads and four stores, and the same again from `d16` on with two channels a register. */
function formatRows(encoding: Encoding, kind: string, d16: number): Row[] {
  return ["x", "xy", "xyz", "xyzw"].flatMap((channels, index) => {
    const whole = `b${32 * (index + 1)}`;
    const packed = index < 2 ? "b32" : "b64";
    return [
      row(encoding, index, index, `${kind}_load_format_${channels}`, `${whole} =`),
      row(encoding, index + 4, index + 4, `${kind}_store_format_${channels}`, `= ${whole}`),
      row(encoding, d16 + index, ABSENT, `${kind}_load_format_d16_${channels}`, `${packed} =`),
      row(encoding, d16 + index + 4, ABSENT, `${kind}_store_format_d16_${channels}`, `= ${packed}`),
    ];
  });
}

export function memoryRows(): Row[] {
  return [
    ...rows(Encoding.Smem, SMEM),
    ...atomicRows(Encoding.Smem, "s_buffer", INTEGER_ATOMICS, 0x40, "descriptor gfx10.1"),
    ...atomicRows(Encoding.Smem, "s", INTEGER_ATOMICS, 0x80, "gfx10.1"),
    ...transferRows(Encoding.Flat, "flat"),
    ...atomicRows(Encoding.Flat, "flat", ATOMICS, 0x30),
    ...transferRows(Encoding.Global, "global"),
    ...atomicRows(Encoding.Global, "global", ATOMICS, 0x30),
    ...rows(Encoding.Global, GLOBAL),
    ...transferRows(Encoding.Scratch, "scratch"),
    ...formatRows(Encoding.Mubuf, "buffer", 0x80),
    ...transferRows(Encoding.Mubuf, "buffer"),
    ...atomicRows(Encoding.Mubuf, "buffer", ATOMICS, 0x30),
    ...rows(Encoding.Mubuf, MUBUF),
    ...formatRows(Encoding.Mtbuf, "tbuffer", 0x08),
  ];
}
