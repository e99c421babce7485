; Sums 32 numbers across a wave: each lane gets the total of all up to its own.
;
; s[0:3]  the numbers      s[4:7]  the sums      v0  the thread

  v_lshlrev_b32 v1, 2, v0
  buffer_load_dword v2, v1, s[0:3], 0 offen
  s_waitcnt vmcnt(0)

  ; Each row of 16 lanes, in four steps.
  v_add_nc_u32 v2, v2, v2 row_shr:1
  v_add_nc_u32 v2, v2, v2 row_shr:2
  v_add_nc_u32 v2, v2, v2 row_shr:4
  v_add_nc_u32 v2, v2, v2 row_shr:8

  ; The second row adds the total of the first.
  v_readlane_b32 s8, v2, 15
  v_cmp_lt_u32 vcc_lo, 15, v0
  s_and_saveexec_b32 s9, vcc_lo
  v_add_nc_u32 v2, s8, v2
  s_mov_b32 exec_lo, s9

  buffer_store_dword v2, v1, s[4:7], 0 offen
  s_endpgm
