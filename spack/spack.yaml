# Builds KToolkit alone, on the system's libraries. The versions are Debian 12's: put in your own,
# and delete the entry of any library that Spack should build.
spack:
  specs:
    - ktoolkit
  view: false
  concretizer:
    unify: true
  packages:
    mpi:
      require: openmpi
    zlib-api:
      require: zlib
    cmake:
      externals: [{spec: cmake@3.25.1, prefix: /usr}]
      buildable: false
    cuda:
      # NVIDIA's own toolkit: Debian 12's is too old.
      externals: [{spec: cuda@13.0.0, prefix: /usr/local/cuda}]
      buildable: false
    elfutils:
      externals: [{spec: elfutils@0.188, prefix: /usr}]
      buildable: false
    gmake:
      externals: [{spec: gmake@4.3, prefix: /usr}]
      buildable: false
    libdeflate:
      # Spack 1.x would assume CMake, which its recipe allows only from 1.15.
      externals: [{spec: libdeflate@1.14 build_system=makefile, prefix: /usr}]
      buildable: false
    libiberty:
      externals: [{spec: libiberty@2.40+pic, prefix: /usr}]
      buildable: false
    libpfm4:
      externals: [{spec: libpfm4@4.13.0, prefix: /usr}]
      buildable: false
    libunwind:
      externals: [{spec: libunwind@1.6.2, prefix: /usr}]
      buildable: false
    libxml2:
      externals: [{spec: libxml2@2.9.14, prefix: /usr}]
      buildable: false
    opencl-c-headers:
      externals: [{spec: opencl-c-headers@2023.02.06, prefix: /usr}]
      buildable: false
    openmpi:
      externals: [{spec: openmpi@4.1.4, prefix: /usr}]
      buildable: false
    otf2:
      externals: [{spec: otf2@3.0.2, prefix: /usr}]
      buildable: false
    papi:
      externals: [{spec: papi@7.0.0, prefix: /usr}]
      buildable: false
    xxhash:
      externals: [{spec: xxhash@0.8.1, prefix: /usr}]
      buildable: false
    xz:
      externals: [{spec: xz@5.4.1, prefix: /usr}]
      buildable: false
    zlib:
      externals: [{spec: zlib@1.2.13, prefix: /usr}]
      buildable: false
    zstd:
      externals: [{spec: zstd@1.5.4, prefix: /usr}]
      buildable: false
    zydis:
      externals: [{spec: zydis@4.0.0, prefix: /usr}]
      buildable: false
