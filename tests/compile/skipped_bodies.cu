// The host's side skips the bodies of Clang's device functions, but not of the program's.
// RUN: %cuda --cuda-gpu-arch=sm_90 --cuda-host-only -fplugin=%plugin -fsyntax-only %s -DWRONG -Xclang -verify
// RUN: %cuda --cuda-gpu-arch=sm_90 --cuda-host-only -fplugin=%plugin -fsyntax-only %s -Xclang -ast-dump \
// RUN:   -Xclang -ast-dump-filter=__activemask | FileCheck %s
// CHECK: FunctionDecl {{.*}} __activemask
// CHECK-NOT: CompoundStmt

#ifdef WRONG
__device__ void own() { unknown(); } // expected-error {{undeclared identifier}}
#endif
