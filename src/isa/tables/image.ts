import { Encoding } from "../opcode.js";
import { ABSENT, type Row, row, rows } from "./rows.js";

/** An image instruction's data is as wide as its `dmask` says (see `imageDataCount`); the type is the upper bound. */
const MIMG = `
  00 00  image_load                 b128 =
  01 01  image_load_mip             b128 =
  02 02  image_load_pck             b128 =
  03 03  image_load_pck_sgn         b128 =
  04 04  image_load_mip_pck         b128 =
  05 05  image_load_mip_pck_sgn     b128 =
  08 08  image_store                = b128
  09 09  image_store_mip            = b128
  0a 0a  image_store_pck            = b128
  0b 0b  image_store_mip_pck        = b128
  0e 0e  image_get_resinfo          b128 =
  0f 0f  image_atomic_swap          b64 = b64   atomic
  10 10  image_atomic_cmpswap       b64 = b128  atomic
  11 11  image_atomic_add           b64 = b64   atomic
  12 12  image_atomic_sub           b64 = b64   atomic
  -  13  image_atomic_rsub          b64 = b64   atomic
  14 14  image_atomic_smin          b64 = b64   atomic
  15 15  image_atomic_umin          b64 = b64   atomic
  16 16  image_atomic_smax          b64 = b64   atomic
  17 17  image_atomic_umax          b64 = b64   atomic
  18 18  image_atomic_and           b64 = b64   atomic
  19 19  image_atomic_or            b64 = b64   atomic
  1a 1a  image_atomic_xor           b64 = b64   atomic
  1b 1b  image_atomic_inc           b64 = b64   atomic
  1c 1c  image_atomic_dec           b64 = b64   atomic
  1d 1d  image_atomic_fcmpswap      b64 = b128  atomic
  1e 1e  image_atomic_fmin          b64 = b64   atomic
  1f 1f  image_atomic_fmax          b64 = b64   atomic
  42 -   image_load_by2             b128 =      ps5
  43 -   image_load_by4             b128 =      ps5
  4a -   image_load_mip_by2         b128 =      ps5
  4b -   image_load_mip_by4         b128 =      ps5
  60 60  image_get_lod              b128 =      sampler
  61 -   image_gather4h             b128 =      sampler gather
  62 -   image_gather4h_pck         b128 =      sampler gather ps5
  70 -   image_load_pck2            b128 =      ps5
  71 -   image_load_pck4            b128 =      ps5
  73 -   image_load_mip_pck2        b128 =      ps5
  74 -   image_load_mip_pck4        b128 =      ps5
  80 -   image_msaa_load            b128 =      bvh
  e6 -   image_bvh_intersect_ray    b128 =      ray bvh
  e7 -   image_bvh64_intersect_ray  b128 =      ray bvh
`;

/** The low three bits of a sample's number choose its level of detail; bit 3 adds a compare and bit 4 an offset. */
const LEVELS = ["", "_cl", "_d", "_d_cl", "_l", "_b", "_b_cl", "_lz"];

function sampleRows(): Row[] {
  const all: Row[] = [];
  const add = (number: number, name: string, notes = ""): void => {
    all.push(row(Encoding.Mimg, number, number < 0x80 ? number : ABSENT, name, `b128 = sampler ${notes}`));
  };
  for (let variant = 0; variant < 4; variant++) {
    const compare = variant & 1 ? "_c" : "";
    const offset = variant & 2 ? "_o" : "";
    LEVELS.forEach((level, index) => {
      const number = variant * 8 + index;
      const suffix = compare + level + offset;
      add(0x20 + number, `image_sample${suffix}`);
      if (level.startsWith("_d")) {
        add(0xa0 + number, `image_sample${suffix}_g16`);
        const coarse = `image_sample${compare}${level.replace("_d", "_cd")}${offset}`;
        add(0x68 + variant * 2 + (index & 1), coarse);
        add(0xe8 + variant * 2 + (index & 1), `${coarse}_g16`);
      } else {
        add(0x40 + number, `image_gather4${suffix}`, "gather");
        if (!level.startsWith("_l")) add(0xa0 + number, `image_sample${suffix}_a`, "ps5");
      }
    });
  }
  return all;
}

export function imageRows(): Row[] {
  return [...rows(Encoding.Mimg, MIMG), ...sampleRows(), row(Encoding.Exp, 0, 0, "exp", "=")];
}
