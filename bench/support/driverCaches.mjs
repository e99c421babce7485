// Import this before a driver is loaded, so that it really compiles what is timed.
Object.assign(process.env, {
  MESA_SHADER_CACHE_DISABLE: "true",
  __GL_SHADER_DISK_CACHE: "0",
  CUDA_CACHE_DISABLE: "1",
  POCL_KERNEL_CACHE: "0",
});
