; Colours a triangle from a texture, and darkens a disc in its middle.
;
; s[0:1]  a table: the T#, then the S#      v0, v1  the weights I and J

  s_mov_b32 m0, s2
  s_mov_b32 s16, exec_lo
  s_wqm_b32 exec_lo, exec_lo            ; helpers give the level of detail
  s_load_dwordx8 s[4:11], s[0:1], 0
  s_load_dwordx4 s[12:15], s[0:1], 32
  v_interp_p1_f32 v2, v0, attr0.x
  v_interp_p1_f32 v3, v0, attr0.y
  v_interp_p2_f32 v2, v1, attr0.x
  v_interp_p2_f32 v3, v1, attr0.y
  s_waitcnt lgkmcnt(0)
  image_sample v[4:7], v[2:3], s[4:11], s[12:15] dmask:0xf dim:SQ_RSRC_IMG_2D
  s_mov_b32 exec_lo, s16

  ; The square of the distance from the middle.
  v_add_f32 v2, -0.5, v2
  v_add_f32 v3, -0.66, v3
  v_mul_f32 v2, v2, v2
  v_fmac_f32 v2, v3, v3
  v_cmp_gt_f32 vcc_lo, 0.03, v2
  s_waitcnt vmcnt(0)
  s_and_saveexec_b32 s16, vcc_lo
  s_cbranch_execz outside
  v_mul_f32 v4, 0.5, v4
  v_mul_f32 v5, 0.5, v5
  v_mul_f32 v6, 0.5, v6
outside:
  s_mov_b32 exec_lo, s16
  exp mrt0 v4, v5, v6, v7 done vm
  s_endpgm
