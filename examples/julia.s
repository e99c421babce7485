; Draws a Julia set, one pixel a thread, in workgroups of 8 x 8 and waves of 32.
;
; s[0:1]  the picture's address      s4, s5  the workgroup's x and y
; s2, s3  its width and height       v0, v1  the thread's x and y

  v_lshl_add_u32 v0, s4, 3, v0          ; the pixel
  v_lshl_add_u32 v1, s5, 3, v1

  ; z starts at the pixel's place in a view that is 3.3 wide.
  v_cvt_f32_u32 v4, s2
  v_cvt_f32_u32 v5, s3
  v_cvt_f32_u32 v2, v0
  v_cvt_f32_u32 v3, v1
  v_rcp_f32 v9, v4
  v_mul_f32 v9, 3.3, v9                 ; a pixel's width
  v_fmac_f32 v2, -0.5, v4
  v_fmac_f32 v3, -0.5, v5
  v_mul_f32 v2, v2, v9
  v_mul_f32 v3, v3, v9

  v_mov_b32 v4, 0                       ; the steps taken
  v_mul_f32 v5, v9, v9                  ; the pixel's squared width, as the steps stretch it
  s_mov_b32 s8, exec_lo
  s_movk_i32 s9, 256

  ; z = z * z + c. A lane leaves EXEC when its z escapes, and the wave goes on while any is left.
step:
  v_mul_f32 v6, v2, v2
  v_fma_f32 v7, v3, v3, v6              ; |z| squared
  v_cmpx_gt_f32 256.0, v7
  s_cbranch_execz shade
  v_mul_f32 v5, v5, v7
  v_mul_f32 v5, 4.0, v5
  v_add_f32 v4, 1.0, v4
  v_fma_f32 v6, -v3, v3, v6
  v_mul_f32 v3, v2, v3
  v_add_f32 v2, -0.8, v6
  v_fma_f32 v3, v3, 2.0, 0.156
  s_sub_u32 s9, s9, 1
  s_cmp_lg_u32 s9, 0
  s_cbranch_scc1 step

shade:
  s_mov_b32 exec_lo, s8
  v_max_f32 v7, 256.0, v7
  v_log_f32 v6, v7

  ; The distance to the set, in pixels, lights up its edge.
  v_rsq_f32 v5, v5
  v_sqrt_f32 v7, v7
  v_mul_f32 v5, v5, v7
  v_mul_f32 v5, v5, v6
  v_fma_f32 v5, v5, 4.0, 1.0
  v_rcp_f32 v5, v5

  ; The steps, made continuous, choose the colour and its brightness.
  v_log_f32 v6, v6
  v_sub_f32 v4, v4, v6
  v_add_f32 v4, 4.0, v4
  v_log_f32 v4, v4
  v_mul_f32 v6, 0.16, v4 clamp
  v_mul_f32 v6, v6, v6

  ; Each channel is a cosine with a phase of its own.
  v_mul_f32 v4, 0.125, v4
  v_add_f32 v10, 0.02, v4
  v_add_f32 v11, 0.16, v4
  v_add_f32 v12, 0.36, v4
  v_cos_f32 v10, v10
  v_cos_f32 v11, v11
  v_cos_f32 v12, v12
  v_fma_f32 v10, v10, 0.5, 0.5
  v_fma_f32 v11, v11, 0.5, 0.5
  v_fma_f32 v12, v12, 0.5, 0.5
  v_mul_f32 v5, 0.25, v5
  v_fma_f32 v10, v10, v6, v5 clamp
  v_fma_f32 v11, v11, v6, v5 clamp
  v_fma_f32 v12, v12, v6, v5 clamp

  ; Pack red, green, blue and an opaque alpha into a word.
  v_mul_f32 v10, 255.0, v10
  v_mul_f32 v11, 255.0, v11
  v_mul_f32 v12, 255.0, v12
  v_mov_b32 v2, 0xff000000
  v_cvt_pk_u8_f32 v2, v10, 0, v2
  v_cvt_pk_u8_f32 v2, v11, 1, v2
  v_cvt_pk_u8_f32 v2, v12, 2, v2

  v_mad_u32_u24 v0, v1, s2, v0
  v_lshlrev_b32 v0, 2, v0
  global_store_dword v0, v2, s[0:1]
  s_endpgm
