; Fetches a vertex: its x and y, and where it lies in the texture.
;
; s[0:1]  the vertices      v0  the vertex's index

  v_lshlrev_b32 v1, 4, v0
  global_load_dwordx4 v[2:5], v1, s[0:1]
  v_mov_b32 v6, 0
  v_mov_b32 v7, 1.0
  s_waitcnt vmcnt(0)
  exp pos0 v2, v3, v6, v7 done
  exp param0 v4, v5, off, off
  s_endpgm
