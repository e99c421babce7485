import { Encoding } from "../opcode.js";
import { type Row, row, rows } from "./rows.js";

const DS = `
  0c 0c  ds_mskor_b32             = b32 b32
  0d 0d  ds_write_b32             = b32
  0e 0e  ds_write2_b32            = b32 b32       two-offsets
  0f 0f  ds_write2st64_b32        = b32 b32       two-offsets
  10 10  ds_cmpst_b32             = b32 b32
  11 11  ds_cmpst_f32             = b32 b32
  12 12  ds_min_f32               = b32
  13 13  ds_max_f32               = b32
  14 14  ds_nop                   =               no-address
  15 -   ds_add_f32               = b32
  18 18  ds_gws_sema_release_all  =               no-address gds
  19 19  ds_gws_init              = b32           no-address gds
  1a 1a  ds_gws_sema_v            =               no-address gds
  1b 1b  ds_gws_sema_br           = b32           no-address gds
  1c 1c  ds_gws_sema_p            =               no-address gds
  1d 1d  ds_gws_barrier           = b32           no-address gds
  1e 1e  ds_write_b8              = b32
  1f 1f  ds_write_b16             = b32
  2c 2c  ds_mskor_rtn_b32         b32 = b32 b32
  2d 2d  ds_wrxchg_rtn_b32        b32 = b32
  2e 2e  ds_wrxchg2_rtn_b32       b64 = b32 b32   two-offsets
  2f 2f  ds_wrxchg2st64_rtn_b32   b64 = b32 b32   two-offsets
  30 30  ds_cmpst_rtn_b32         b32 = b32 b32
  31 31  ds_cmpst_rtn_f32         b32 = b32 b32
  32 32  ds_min_rtn_f32           b32 = b32
  33 33  ds_max_rtn_f32           b32 = b32
  34 34  ds_wrap_rtn_b32          b32 = b32 b32
  35 35  ds_swizzle_b32           b32 =
  36 36  ds_read_b32              b32 =
  37 37  ds_read2_b32             b64 =           two-offsets
  38 38  ds_read2st64_b32         b64 =           two-offsets
  39 39  ds_read_i8               b32 =
  3a 3a  ds_read_u8               b32 =
  3b 3b  ds_read_i16              b32 =
  3c 3c  ds_read_u16              b32 =
  3d 3d  ds_consume               b32 =           no-address
  3e 3e  ds_append                b32 =           no-address
  3f 3f  ds_ordered_count         b32 =           gds
  4c 4c  ds_mskor_b64             = b64 b64
  4d 4d  ds_write_b64             = b64
  4e 4e  ds_write2_b64            = b64 b64       two-offsets
  4f 4f  ds_write2st64_b64        = b64 b64       two-offsets
  50 50  ds_cmpst_b64             = b64 b64
  51 51  ds_cmpst_f64             = b64 b64
  52 52  ds_min_f64               = b64
  53 53  ds_max_f64               = b64
  55 -   ds_add_rtn_f32           b32 = b32
  6c 6c  ds_mskor_rtn_b64         b64 = b64 b64
  6d 6d  ds_wrxchg_rtn_b64        b64 = b64
  6e 6e  ds_wrxchg2_rtn_b64       b128 = b64 b64  two-offsets
  6f 6f  ds_wrxchg2st64_rtn_b64   b128 = b64 b64  two-offsets
  70 70  ds_cmpst_rtn_b64         b64 = b64 b64
  71 71  ds_cmpst_rtn_f64         b64 = b64 b64
  72 72  ds_min_rtn_f64           b64 = b64
  73 73  ds_max_rtn_f64           b64 = b64
  76 76  ds_read_b64              b64 =
  77 77  ds_read2_b64             b128 =          two-offsets
  78 78  ds_read2st64_b64         b128 =          two-offsets
  7e 7e  ds_condxchg32_rtn_b64    b64 = b64
  8d 8d  ds_write_src2_b32        =               gfx10.1
  92 92  ds_min_src2_f32          =               gfx10.1
  93 93  ds_max_src2_f32          =               gfx10.1
  95 -   ds_add_src2_f32          =               gfx10.1
  a0 -   ds_write_b8_d16_hi       = b32
  a1 -   ds_write_b16_d16_hi      = b32
  a2 -   ds_read_u8_d16           b32 =
  a3 -   ds_read_u8_d16_hi        b32 =
  a4 -   ds_read_i8_d16           b32 =
  a5 -   ds_read_i8_d16_hi        b32 =
  a6 -   ds_read_u16_d16          b32 =
  a7 -   ds_read_u16_d16_hi       b32 =
  b0 -   ds_write_addtid_b32      = b32           no-address
  b1 -   ds_read_addtid_b32       b32 =           no-address
  b2 -   ds_permute_b32           b32 = b32
  b3 -   ds_bpermute_b32          b32 = b32
  cd cd  ds_write_src2_b64        =               gfx10.1
  d2 d2  ds_min_src2_f64          =               gfx10.1
  d3 d3  ds_max_src2_f64          =               gfx10.1
  de de  ds_write_b96             = b96
  df df  ds_write_b128            = b128
  fe fe  ds_read_b96              b96 =
  ff ff  ds_read_b128             b128 =
`;

/** The first twelve numbers of each block of DS opcodes. */
const UPDATES = "add_u sub_u rsub_u inc_u dec_u min_i max_i min_u max_u and_b or_b xor_b".split(" ");

function updateRows(): Row[] {
  return UPDATES.flatMap((update, index) =>
    [32, 64].flatMap((bits) => {
      const [verb, kind] = update.split("_");
      const form = (offset: number, infix: string, operands: string): Row => {
        const number = index + offset + (bits === 64 ? 0x40 : 0);
        return row(Encoding.Ds, number, number, `ds_${verb}${infix}_${kind}${bits}`, operands);
      };
      return [
        form(0x00, "", `= b${bits}`),
        form(0x20, "_rtn", `b${bits} = b${bits}`),
        form(0x80, "_src2", "= gfx10.1"),
      ];
    }),
  );
}

export function dataShareRows(): Row[] {
  return [...updateRows(), ...rows(Encoding.Ds, DS)];
}
