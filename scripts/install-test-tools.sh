#!/usr/bin/env bash
# Installs, with apt, the programs that the tests run. It does nothing if they are all there.
set -euo pipefail

packages=(
  libvulkan1 mesa-vulkan-drivers # the Vulkan loader, and lavapipe, a driver that needs no GPU
  vulkan-validationlayers        # Khronos' validation layer
  spirv-tools                    # spirv-val
  llvm-22 clang-22 lld-22        # the judge of the assembler, and the compiler of test kernels
  git                            # the package is tested as installed from a git URL
  chromium                       # the browser in which the workbench is tested
)

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt. Install its equivalents of these Debian packages, then run npm test:" >&2
  echo "  ${packages[*]}" >&2
  exit 1
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
if ((${#missing[@]} == 0)); then
  echo "The test tools are installed: ${packages[*]}"
  exit 0
fi

echo "Installing with apt: ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
