import { Encoding } from "../opcode.js";
import { ABSENT, type Row, row, rows } from "./rows.js";

const VOP2 = `
  00 -   v_illegal             =                          short no-dpp
  01 00  v_cndmask_b32         b32 = b32 b32 mask         sign-bits
  02 -   v_dot2c_f32_f16       f32 = pkf16 pkf16 f32      accumulates short dot
  03 03  v_add_f32             f32 = f32 f32
  04 04  v_sub_f32             f32 = f32 f32
  05 05  v_subrev_f32          f32 = f32 f32
  06 06  v_mac_legacy_f32      f32 = f32 f32 f32          accumulates no-dpp gfx10.1
  06 -   v_fmac_legacy_f32     f32 = f32 f32 f32          accumulates no-dpp gfx10.3
  07 07  v_mul_legacy_f32      f32 = f32 f32
  08 08  v_mul_f32             f32 = f32 f32
  09 09  v_mul_i32_i24         b32 = b32 b32              clamp
  0a 0a  v_mul_hi_i32_i24      b32 = b32 b32
  0b 0b  v_mul_u32_u24         b32 = b32 b32              clamp
  0c 0c  v_mul_hi_u32_u24      b32 = b32 b32
  0d -   v_dot4c_i32_i8        b32 = b32 b32 b32          accumulates short dot
  -  0d  v_min_legacy_f32      f32 = f32 f32
  -  0e  v_max_legacy_f32      f32 = f32 f32
  0f 0f  v_min_f32             f32 = f32 f32
  10 10  v_max_f32             f32 = f32 f32
  11 11  v_min_i32             b32 = b32 b32
  12 12  v_max_i32             b32 = b32 b32
  13 13  v_min_u32             b32 = b32 b32
  14 14  v_max_u32             b32 = b32 b32
  -  15  v_lshr_b32            b32 = b32 b32
  16 16  v_lshrrev_b32         b32 = b32 b32
  -  17  v_ashr_i32            b32 = b32 b32
  18 18  v_ashrrev_i32         b32 = b32 b32
  -  19  v_lshl_b32            b32 = b32 b32
  1a 1a  v_lshlrev_b32         b32 = b32 b32
  1b 1b  v_and_b32             b32 = b32 b32
  1c 1c  v_or_b32              b32 = b32 b32
  1d 1d  v_xor_b32             b32 = b32 b32
  1e -   v_xnor_b32            b32 = b32 b32
  1f 1f  v_mac_f32             f32 = f32 f32 f32          accumulates gfx10.1
  20 20  v_madmk_f32           f32 = f32 f32 f32          constant1 short no-dpp gfx10.1
  21 21  v_madak_f32           f32 = f32 f32 f32          constant2 short no-dpp gfx10.1
  25 -   v_add_nc_u32          b32 = b32 b32              clamp
  26 -   v_sub_nc_u32          b32 = b32 b32              clamp
  27 -   v_subrev_nc_u32       b32 = b32 b32              clamp
  28 28  v_add_co_ci_u32       b32 mask = b32 b32 mask    clamp gcn=v_addc_u32
  29 29  v_sub_co_ci_u32       b32 mask = b32 b32 mask    clamp gcn=v_subb_u32
  2a 2a  v_subrev_co_ci_u32    b32 mask = b32 b32 mask    clamp gcn=v_subbrev_u32
  2b -   v_fmac_f32            f32 = f32 f32 f32          accumulates
  2c -   v_fmamk_f32           f32 = f32 f32 f32          constant1 short no-dpp
  -  2c  v_cvt_pkaccum_u8_f32  b32 = f32 b32 b32          accumulates no-omod
  2d -   v_fmaak_f32           f32 = f32 f32 f32          constant2 short no-dpp
  2f 2f  v_cvt_pkrtz_f16_f32   pkf16 = f32 f32
  32 -   v_add_f16             f16 = f16 f16
  33 -   v_sub_f16             f16 = f16 f16
  34 -   v_subrev_f16          f16 = f16 f16
  35 -   v_mul_f16             f16 = f16 f16
  36 -   v_fmac_f16            f16 = f16 f16 f16          accumulates
  37 -   v_fmamk_f16           f16 = f16 f16 f16          constant1 short no-dpp
  38 -   v_fmaak_f16           f16 = f16 f16 f16          constant2 short no-dpp
  39 -   v_max_f16             f16 = f16 f16
  3a -   v_min_f16             f16 = f16 f16
  3b -   v_ldexp_f16           f16 = f16 b16
  3c -   v_pk_fmac_f16         pkf16 = pkf16 pkf16 pkf16  accumulates short
`;

const VOP1 = `
  00 00  v_nop                =
  01 01  v_mov_b32            b32 = b32
  02 02  v_readfirstlane_b32  b32 = b32  scalar-dst vector-src0 short no-dpp
  03 03  v_cvt_i32_f64        b32 = f64
  04 04  v_cvt_f64_i32        f64 = b32
  05 05  v_cvt_f32_i32        f32 = b32
  06 06  v_cvt_f32_u32        f32 = b32
  07 07  v_cvt_u32_f32        b32 = f32
  08 08  v_cvt_i32_f32        b32 = f32
  0a 0a  v_cvt_f16_f32        f16 = f32
  0b 0b  v_cvt_f32_f16        f32 = f16
  0c 0c  v_cvt_rpi_i32_f32    b32 = f32  no-omod
  0d 0d  v_cvt_flr_i32_f32    b32 = f32  no-omod
  0e 0e  v_cvt_off_f32_i4     f32 = b32
  0f 0f  v_cvt_f32_f64        f32 = f64
  10 10  v_cvt_f64_f32        f64 = f32
  11 11  v_cvt_f32_ubyte0     f32 = b32
  12 12  v_cvt_f32_ubyte1     f32 = b32
  13 13  v_cvt_f32_ubyte2     f32 = b32
  14 14  v_cvt_f32_ubyte3     f32 = b32
  15 15  v_cvt_u32_f64        b32 = f64
  16 16  v_cvt_f64_u32        f64 = b32
  17 17  v_trunc_f64          f64 = f64
  18 18  v_ceil_f64           f64 = f64
  19 19  v_rndne_f64          f64 = f64
  1a 1a  v_floor_f64          f64 = f64
  1b -   v_pipeflush          =          no-dpp
  20 20  v_fract_f32          f32 = f32
  21 21  v_trunc_f32          f32 = f32
  22 22  v_ceil_f32           f32 = f32
  23 23  v_rndne_f32          f32 = f32
  24 24  v_floor_f32          f32 = f32
  25 25  v_exp_f32            f32 = f32
  -  26  v_log_clamp_f32      f32 = f32
  27 27  v_log_f32            f32 = f32
  -  28  v_rcp_clamp_f32      f32 = f32
  -  29  v_rcp_legacy_f32     f32 = f32
  2a 2a  v_rcp_f32            f32 = f32
  2b 2b  v_rcp_iflag_f32      f32 = f32
  -  2c  v_rsq_clamp_f32      f32 = f32
  -  2d  v_rsq_legacy_f32     f32 = f32
  2e 2e  v_rsq_f32            f32 = f32
  2f 2f  v_rcp_f64            f64 = f64
  -  30  v_rcp_clamp_f64      f64 = f64
  31 31  v_rsq_f64            f64 = f64
  -  32  v_rsq_clamp_f64      f64 = f64
  33 33  v_sqrt_f32           f32 = f32
  34 34  v_sqrt_f64           f64 = f64
  35 35  v_sin_f32            f32 = f32
  36 36  v_cos_f32            f32 = f32
  37 37  v_not_b32            b32 = b32
  38 38  v_bfrev_b32          b32 = b32
  39 39  v_ffbh_u32           b32 = b32
  3a 3a  v_ffbl_b32           b32 = b32
  3b 3b  v_ffbh_i32           b32 = b32
  3c 3c  v_frexp_exp_i32_f64  b32 = f64
  3d 3d  v_frexp_mant_f64     f64 = f64
  3e 3e  v_fract_f64          f64 = f64
  3f 3f  v_frexp_exp_i32_f32  b32 = f32  no-omod
  40 40  v_frexp_mant_f32     f32 = f32
  41 41  v_clrexcp            =          no-dpp
  42 42  v_movreld_b32        b32 = b32
  43 43  v_movrels_b32        b32 = b32  vector-src0
  44 44  v_movrelsd_b32       b32 = b32  vector-src0
  -  45  v_log_legacy_f32     f32 = f32
  -  46  v_exp_legacy_f32     f32 = f32
  48 -   v_movrelsd_2_b32     b32 = b32  vector-src0
  50 -   v_cvt_f16_u16        f16 = b16
  51 -   v_cvt_f16_i16        f16 = b16
  52 -   v_cvt_u16_f16        b16 = f16
  53 -   v_cvt_i16_f16        b16 = f16
  54 -   v_rcp_f16            f16 = f16
  55 -   v_sqrt_f16           f16 = f16
  56 -   v_rsq_f16            f16 = f16
  57 -   v_log_f16            f16 = f16
  58 -   v_exp_f16            f16 = f16
  59 -   v_frexp_mant_f16     f16 = f16
  5a -   v_frexp_exp_i16_f16  b16 = f16
  5b -   v_floor_f16          f16 = f16
  5c -   v_ceil_f16           f16 = f16
  5d -   v_trunc_f16          f16 = f16
  5e -   v_rndne_f16          f16 = f16
  5f -   v_fract_f16          f16 = f16
  60 -   v_sin_f16            f16 = f16
  61 -   v_cos_f16            f16 = f16
  62 -   v_sat_pk_u8_i16      b16 = b32
  63 -   v_cvt_norm_i16_f16   b16 = f16
  64 -   v_cvt_norm_u16_f16   b16 = f16
  65 -   v_swap_b32           b32 = b32  vector-src0 short no-dpp
  68 -   v_swaprel_b32        b32 = b32  vector-src0 short no-dpp
`;

const VOP3 = `
  140 140  v_mad_legacy_f32      f32 = f32 f32 f32       gfx10.1
  140 -    v_fma_legacy_f32      f32 = f32 f32 f32       gfx10.3
  141 141  v_mad_f32             f32 = f32 f32 f32       gfx10.1
  142 142  v_mad_i32_i24         b32 = b32 b32 b32       clamp
  143 143  v_mad_u32_u24         b32 = b32 b32 b32       clamp
  144 144  v_cubeid_f32          f32 = f32 f32 f32
  145 145  v_cubesc_f32          f32 = f32 f32 f32
  146 146  v_cubetc_f32          f32 = f32 f32 f32
  147 147  v_cubema_f32          f32 = f32 f32 f32
  148 148  v_bfe_u32             b32 = b32 b32 b32
  149 149  v_bfe_i32             b32 = b32 b32 b32
  14a 14a  v_bfi_b32             b32 = b32 b32 b32
  14b 14b  v_fma_f32             f32 = f32 f32 f32
  14c 14c  v_fma_f64             f64 = f64 f64 f64
  14d 14d  v_lerp_u8             b32 = b32 b32 b32
  14e 14e  v_alignbit_b32        b32 = b32 b32 b32       op-sel
  14f 14f  v_alignbyte_b32       b32 = b32 b32 b32       op-sel
  150 150  v_mullit_f32          f32 = f32 f32 f32
  151 151  v_min3_f32            f32 = f32 f32 f32
  152 152  v_min3_i32            b32 = b32 b32 b32
  153 153  v_min3_u32            b32 = b32 b32 b32
  154 154  v_max3_f32            f32 = f32 f32 f32
  155 155  v_max3_i32            b32 = b32 b32 b32
  156 156  v_max3_u32            b32 = b32 b32 b32
  157 157  v_med3_f32            f32 = f32 f32 f32
  158 158  v_med3_i32            b32 = b32 b32 b32
  159 159  v_med3_u32            b32 = b32 b32 b32
  15a 15a  v_sad_u8              b32 = b32 b32 b32       clamp
  15b 15b  v_sad_hi_u8           b32 = b32 b32 b32       clamp
  15c 15c  v_sad_u16             b32 = b32 b32 b32       clamp
  15d 15d  v_sad_u32             b32 = b32 b32 b32       clamp
  15e 15e  v_cvt_pk_u8_f32       b32 = f32 b32 b32       no-omod
  15f 15f  v_div_fixup_f32       f32 = f32 f32 f32
  160 160  v_div_fixup_f64       f64 = f64 f64 f64
  -   161  v_lshl_b64            b64 = b64 b32
  -   162  v_lshr_b64            b64 = b64 b32
  -   163  v_ashr_i64            i64 = i64 b32
  164 164  v_add_f64             f64 = f64 f64
  165 165  v_mul_f64             f64 = f64 f64
  166 166  v_min_f64             f64 = f64 f64
  167 167  v_max_f64             f64 = f64 f64
  168 168  v_ldexp_f64           f64 = f64 b32
  169 169  v_mul_lo_u32          b32 = b32 b32
  16a 16a  v_mul_hi_u32          b32 = b32 b32
  16b 16b  v_mul_lo_i32          b32 = b32 b32           gfx10.1
  16c 16c  v_mul_hi_i32          b32 = b32 b32
  16d 16d  v_div_scale_f32       f32 mask = f32 f32 f32
  16e 16e  v_div_scale_f64       f64 mask = f64 f64 f64
  16f 16f  v_div_fmas_f32        f32 = f32 f32 f32
  170 170  v_div_fmas_f64        f64 = f64 f64 f64
  171 171  v_msad_u8             b32 = b32 b32 b32       clamp
  172 172  v_qsad_pk_u16_u8      b64 = b64 b32 b64       clamp
  173 173  v_mqsad_pk_u16_u8     b64 = b64 b32 b64       clamp
  174 174  v_trig_preop_f64      f64 = f64 b32
  175 175  v_mqsad_u32_u8        b128 = b64 b32 b128     clamp
  176 176  v_mad_u64_u32         b64 mask = b32 b32 b64  clamp
  177 177  v_mad_i64_i32         i64 mask = b32 b32 i64  clamp
  178 -    v_xor3_b32            b32 = b32 b32 b32
  2ff -    v_lshlrev_b64         b64 = b32 b64
  300 -    v_lshrrev_b64         b64 = b32 b64
  301 -    v_ashrrev_i64         i64 = b32 i64
  303 -    v_add_nc_u16          b16 = b16 b16
  304 -    v_sub_nc_u16          b16 = b16 b16
  305 -    v_mul_lo_u16          b16 = b16 b16
  307 -    v_lshrrev_b16         b16 = b16 b16
  308 -    v_ashrrev_i16         b16 = b16 b16
  309 -    v_max_u16             b16 = b16 b16
  30a -    v_max_i16             b16 = b16 b16
  30b -    v_min_u16             b16 = b16 b16
  30c -    v_min_i16             b16 = b16 b16
  30d -    v_add_nc_i16          b16 = b16 b16
  30e -    v_sub_nc_i16          b16 = b16 b16
  30f 25   v_add_co_u32          b32 mask = b32 b32      clamp gcn-vop2 gcn=v_add_i32
  310 26   v_sub_co_u32          b32 mask = b32 b32      clamp gcn-vop2 gcn=v_sub_i32
  311 -    v_pack_b32_f16        b32 = f16 f16           no-omod
  312 -    v_cvt_pknorm_i16_f16  b32 = f16 f16           no-omod
  313 -    v_cvt_pknorm_u16_f16  b32 = f16 f16           no-omod
  314 -    v_lshlrev_b16         b16 = b16 b16
  319 27   v_subrev_co_u32       b32 mask = b32 b32      clamp gcn-vop2 gcn=v_subrev_i32
  340 -    v_mad_u16             b16 = b16 b16 b16
  342 -    v_interp_p1ll_f16     f32 = f32               interpolates
  343 -    v_interp_p1lv_f16     f32 = f32 none f16      interpolates
  344 -    v_perm_b32            b32 = b32 b32 b32
  345 -    v_xad_u32             b32 = b32 b32 b32
  346 -    v_lshl_add_u32        b32 = b32 b32 b32
  347 -    v_add_lshl_u32        b32 = b32 b32 b32
  34b -    v_fma_f16             f16 = f16 f16 f16
  351 -    v_min3_f16            f16 = f16 f16 f16
  352 -    v_min3_i16            b16 = b16 b16 b16
  353 -    v_min3_u16            b16 = b16 b16 b16
  354 -    v_max3_f16            f16 = f16 f16 f16
  355 -    v_max3_i16            b16 = b16 b16 b16
  356 -    v_max3_u16            b16 = b16 b16 b16
  357 -    v_med3_f16            f16 = f16 f16 f16
  358 -    v_med3_i16            b16 = b16 b16 b16
  359 -    v_med3_u16            b16 = b16 b16 b16
  35a -    v_interp_p2_f16       f16 = f32 none f32      interpolates no-omod
  35e -    v_mad_i16             b16 = b16 b16 b16
  35f -    v_div_fixup_f16       f16 = f16 f16 f16
  360 01   v_readlane_b32        b32 = b32 b32           scalar-dst vector-src0 lane-select gcn-vop2
  361 02   v_writelane_b32       b32 = b32 b32           lane-select gcn-vop2
  362 2b   v_ldexp_f32           f32 = f32 b32           gcn-vop2
  363 1e   v_bfm_b32             b32 = b32 b32           gcn-vop2
  364 22   v_bcnt_u32_b32        b32 = b32 b32           gcn-vop2
  365 23   v_mbcnt_lo_u32_b32    b32 = b32 b32           gcn-vop2
  366 24   v_mbcnt_hi_u32_b32    b32 = b32 b32           gcn-vop2
  368 2d   v_cvt_pknorm_i16_f32  b32 = f32 f32           no-omod gcn-vop2
  369 2e   v_cvt_pknorm_u16_f32  b32 = f32 f32           no-omod gcn-vop2
  36a 30   v_cvt_pk_u16_u32      b32 = b32 b32           gcn-vop2
  36b 31   v_cvt_pk_i16_i32      b32 = b32 b32           gcn-vop2
  36d -    v_add3_u32            b32 = b32 b32 b32
  36f -    v_lshl_or_b32         b32 = b32 b32 b32
  371 -    v_and_or_b32          b32 = b32 b32 b32
  372 -    v_or3_b32             b32 = b32 b32 b32
  373 -    v_mad_u32_u16         b32 = b16 b16 b32
  375 -    v_mad_i32_i16         b32 = b16 b16 b32
  376 -    v_sub_nc_i32          b32 = b32 b32           clamp
  377 -    v_permlane16_b32      b32 = b32 b32 b32       vector-src0 lane-select op-sel
  378 -    v_permlanex16_b32     b32 = b32 b32 b32       vector-src0 lane-select op-sel
  37f -    v_add_nc_i32          b32 = b32 b32           clamp
`;

const VOP3P = `
  00 -   v_pk_mad_i16      pkb16 = pkb16 pkb16 pkb16
  01 -   v_pk_mul_lo_u16   pkb16 = pkb16 pkb16
  02 -   v_pk_add_i16      pkb16 = pkb16 pkb16
  03 -   v_pk_sub_i16      pkb16 = pkb16 pkb16
  04 -   v_pk_lshlrev_b16  pkb16 = pkb16 pkb16
  05 -   v_pk_lshrrev_b16  pkb16 = pkb16 pkb16
  06 -   v_pk_ashrrev_i16  pkb16 = pkb16 pkb16
  07 -   v_pk_max_i16      pkb16 = pkb16 pkb16
  08 -   v_pk_min_i16      pkb16 = pkb16 pkb16
  09 -   v_pk_mad_u16      pkb16 = pkb16 pkb16 pkb16
  0a -   v_pk_add_u16      pkb16 = pkb16 pkb16
  0b -   v_pk_sub_u16      pkb16 = pkb16 pkb16
  0c -   v_pk_max_u16      pkb16 = pkb16 pkb16
  0d -   v_pk_min_u16      pkb16 = pkb16 pkb16
  0e -   v_pk_fma_f16      pkf16 = pkf16 pkf16 pkf16
  0f -   v_pk_add_f16      pkf16 = pkf16 pkf16
  10 -   v_pk_mul_f16      pkf16 = pkf16 pkf16
  11 -   v_pk_min_f16      pkf16 = pkf16 pkf16
  12 -   v_pk_max_f16      pkf16 = pkf16 pkf16
  13 -   v_dot2_f32_f16    f32 = pkf16 pkf16 f32      dot
  14 -   v_dot2_i32_i16    b32 = pkb16 pkb16 b32      dot
  15 -   v_dot2_u32_u16    b32 = pkb16 pkb16 b32      dot
  16 -   v_dot4_i32_i8     b32 = b32 b32 b32          dot
  17 -   v_dot4_u32_u8     b32 = b32 b32 b32          dot
  18 -   v_dot8_i32_i4     b32 = b32 b32 b32          dot
  19 -   v_dot8_u32_u4     b32 = b32 b32 b32          dot
  20 -   v_fma_mix_f32     f32 = f32 f32 f32          mix
  21 -   v_fma_mixlo_f16   f16 = f32 f32 f32          mix
  22 -   v_fma_mixhi_f16   f16 = f32 f32 f32          mix
`;

const VINTRP = `
  00 00  v_interp_p1_f32   f32 = f32           interpolates
  01 01  v_interp_p2_f32   f32 = f32 none f32  interpolates accumulates
  02 02  v_interp_mov_f32  f32 =               interpolates
`;

const ORDERED = ["f", "lt", "eq", "le", "gt", "lg", "ge", "o"];
const UNORDERED = ["u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
const FLOAT = [...ORDERED, ...UNORDERED];
const INTEGER = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
const INTEGER_16 = INTEGER.slice(1, -1);

/** Runs of conditions: the first number, the stem, the conditions, the suffix, the sources, and who has them. */
const COMPARES: [number, string, string[], string, string, "both" | "rdna" | "gcn"][] = [
  [0x00, "cmp", FLOAT, "f32", "f32 f32", "both"],
  [0x20, "cmp", FLOAT, "f64", "f64 f64", "both"],
  [0x40, "cmps", FLOAT, "f32", "f32 f32", "gcn"],
  [0x60, "cmps", FLOAT, "f64", "f64 f64", "gcn"],
  [0x80, "cmp", INTEGER, "i32", "b32 b32", "both"],
  [0x88, "cmp", ["class"], "f32", "f32 b32", "both"],
  [0x89, "cmp", INTEGER_16, "i16", "b16 b16", "rdna"],
  [0x8f, "cmp", ["class"], "f16", "f16 b32", "rdna"],
  [0xa0, "cmp", INTEGER, "i64", "i64 i64", "both"],
  [0xa8, "cmp", ["class"], "f64", "f64 b32", "both"],
  [0xa9, "cmp", INTEGER_16, "u16", "b16 b16", "rdna"],
  [0xc0, "cmp", INTEGER, "u32", "b32 b32", "both"],
  [0xc8, "cmp", ORDERED, "f16", "f16 f16", "rdna"],
  [0xe0, "cmp", INTEGER, "u64", "b64 b64", "both"],
  [0xe8, "cmp", UNORDERED, "f16", "f16 f16", "rdna"],
];

/** Each compare has a twin that writes EXEC, sixteen numbers on. */
function compareRows(): Row[] {
  return COMPARES.flatMap(([first, stem, conditions, suffix, sources, who]) =>
    conditions.flatMap((condition, index) =>
      ["", "x"].map((x) => {
        const number = first + index + (x ? 0x10 : 0);
        const name = `v_${stem}${x}_${condition}_${suffix}`;
        const operands = `none mask = ${sources} ${x ? "writes-exec" : ""}`;
        return row(Encoding.Vopc, who === "gcn" ? ABSENT : number, who === "rdna" ? ABSENT : number, name, operands);
      }),
    ),
  );
}

export function vectorRows(): Row[] {
  return [
    ...rows(Encoding.Vop2, VOP2),
    ...rows(Encoding.Vop1, VOP1),
    ...compareRows(),
    ...rows(Encoding.Vop3, VOP3),
    ...rows(Encoding.Vop3p, VOP3P),
    ...rows(Encoding.Vintrp, VINTRP),
  ];
}
