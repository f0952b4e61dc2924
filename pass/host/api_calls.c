#include "api_calls.h"

#include "ir/bitcode.h"
#include "ir/build.h"
#include "ir/locations.h"
#include "ir/site_table.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

static const char *const api_names[] = {
#include "cuda_api_names.inc"
};

static int compare_names(const void *name, const void *entry) {
  return strcmp(name, *(const char *const *)entry);
}

static bool is_api(Value function) {
  return LLVMIsDeclaration(function) &&
         LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) == LLVMIntegerTypeKind &&
         bsearch(name_of(function), api_names, sizeof api_names / sizeof *api_names, sizeof *api_names,
                 compare_names);
}

static Value *calls_to(Value function) {
  Value *calls = NULL;
  Value *users = users_of(function);
  FOR_EACH(user, users)
    if (callee_of(*user) == function) arrput(calls, *user);
  arrfree(users);
  return calls;
}

// cuda_runtime.h wraps the C functions in templates such as cudaMalloc<T>.
static bool is_in_wrapper(Unit *unit, LLVMMetadataRef location) {
  const char *last = strrchr(location_at(unit, location).file, '/');
  return last && !strcmp(last, "/cuda_runtime.h");
}

// Inlines the wrappers around `callee`, so that each call knows its line in the user's code at every -O.
static void inline_wrappers(Unit *unit, Value callee, Memo *inlined) {
  Value *calls = calls_to(callee);
  Value *wrappers = NULL;
  FOR_EACH(call, calls) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(*call);
    while (location && LLVMDILocationGetInlinedAt(location)) location = LLVMDILocationGetInlinedAt(location);
    if (is_in_wrapper(unit, location) && memo_add(inlined, KEY(function_of(*call))))
      arrput(wrappers, function_of(*call));
  }
  arrfree(calls);
  FOR_EACH(wrapper, wrappers) {
    inline_wrappers(unit, *wrapper, inlined);
    calls = calls_to(*wrapper);
    FOR_EACH(call, calls) shim_inline_call(*call);
    arrfree(calls);
  }
  arrfree(wrappers);
}

static Value declared(Unit *unit, const char *name) {
  Value function = LLVMGetNamedFunction(unit->module, name);
  return function ? function
                  : LLVMAddFunction(unit->module, name, LLVMFunctionType(unit->i32, NULL, 0, true));
}

static Value private_struct(Unit *unit, Value *fields, unsigned count) {
  Value contents = LLVMConstStructInContext(unit->context, fields, count, false);
  Value global = LLVMAddGlobal(unit->module, LLVMTypeOf(contents), "");
  LLVMSetInitializer(global, contents);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  return global;
}

static Value import_of(Unit *unit, Value function, Value *cudart) {
  bool is_cudart = starts_with(name_of(function), "cuda");
  bool is_ours = starts_with(name_of(function), "gpubounds"); // From gpubounds.h: only the runtime has it.
  if (is_cudart && !*cudart)
    *cudart = private_struct(unit,
                             (Value[]){declared(unit, "cudaGetFuncBySymbol"),
                                       declared(unit, "cudaGetLastError"), declared(unit, "cudaGetDevice")},
                             3);
  Value null = LLVMConstNull(unit->pointer);
  Value name = unit_data(unit, "", name_of(function), strlen(name_of(function)) + 1, 0);
  return private_struct(unit, (Value[]){name, is_ours ? null : function, is_cudart ? *cudart : null, null},
                        4);
}

static Type argument_type(Value call, unsigned index) {
  LLVMAttributeRef by_value = argument_attribute(call, index, "byval");
  return by_value ? LLVMGetTypeAttributeValue(by_value) : LLVMTypeOf(operand(call, index));
}

static Value spill_arguments(Unit *unit, Value call) {
  Type *types = NULL;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); ++i) arrput(types, argument_type(call, i));
  Type type = LLVMStructTypeInContext(unit->context, types, arrlen(types), false);
  Value arguments = build_variable(function_of(call), type);
  for (unsigned i = 0; i < arrlenu(types); ++i)
    store(unit,
          types[i] == LLVMTypeOf(operand(call, i)) ? operand(call, i)
                                                   : load(unit, types[i], operand(call, i)),
          LLVMBuildStructGEP2(unit->builder, type, arguments, i, ""));
  arrfree(types);
  return arguments;
}

static void redirect(Unit *unit, SiteTable *sites, Value call, Value import) {
  if (LLVMIsAInvokeInst(call)) call = shim_invoke_to_call(call); // CUDA's C functions do not throw.
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(call);
  while (location && is_in_wrapper(unit, location)) location = LLVMDILocationGetInlinedAt(location);
  Value site = site_table_pointer(unit, sites, site_table_frame(unit, sites, location), 0);

  build_before(unit, call);
  Value target = CALL(unit, unit->pointer, "__gpubounds_enter", import, site, spill_arguments(unit, call));
  LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, target);
  build_after(unit, call);
  Value result = CALL(unit, unit->i32, "__gpubounds_leave", LLVMGetPoison(unit->i32));
  LLVMReplaceAllUsesWith(call, result);
  LLVMSetOperand(result, 0, call);
}

static Value *calls_to_library(Unit *unit, const char *name) {
  Value function = LLVMGetNamedFunction(unit->module, name);
  return function && LLVMIsDeclaration(function) ? calls_to(function) : NULL;
}

static void flush_before_exec(Unit *unit) {
  static const char *const names[] = {"execl",    "execle", "execlp",  "execv",  "execve",
                                      "execveat", "execvp", "execvpe", "fexecve"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    Value *calls = calls_to_library(unit, names[i]);
    FOR_EACH(call, calls) {
      build_before(unit, *call);
      build_call(unit, LLVMVoidTypeInContext(unit->context), "__gpubounds_flush", NULL, 0);
    }
    arrfree(calls);
  }
}

// These skip every handler, so the runtime gets its turn here.
static void end_run_before(Unit *unit, const char *name) {
  Value *calls = calls_to_library(unit, name);
  FOR_EACH(call, calls) {
    build_before(unit, *call);
    LLVMSetOperand(*call, 0, CALL(unit, unit->i32, "__gpubounds_end", operand(*call, 0)));
  }
  arrfree(calls);
}

static void link_loader(Unit *unit) {
  const char *path = unit->compiler->runtime_path;
  end_run_before(unit, "_exit");
  end_run_before(unit, "_Exit");
  flush_before_exec(unit);
  unit_link(unit, loader_bitcode, (uintptr_t)loader_bitcode_end - (uintptr_t)loader_bitcode);
  Value declaration = LLVMGetNamedGlobal(unit->module, "__gpubounds_installed_runtime");
  LLVMReplaceAllUsesWith(declaration, unit_data(unit, "", path, strlen(path) + 1, 0));
  LLVMDeleteGlobal(declaration);
}

void redirect_api_calls(Unit *unit) {
  Value *functions = NULL;
  Memo inlined = NULL;
  FOR_FUNCTIONS(function, unit->module) {
    if (is_api(function)) arrput(functions, function);
    // The runtime takes backtraces by walking frame pointers, which is cheap enough for every launch.
    if (!LLVMIsDeclaration(function)) set_text_attribute(function, "frame-pointer", "all");
  }
  FOR_EACH(function, functions) inline_wrappers(unit, *function, &inlined);

  SiteTable sites = {0};
  Value cudart = NULL;
  FOR_EACH(function, functions) {
    Value *calls = calls_to(*function);
    Value import = calls ? import_of(unit, *function, &cudart) : NULL;
    FOR_EACH(call, calls) redirect(unit, &sites, *call, import);
    arrfree(calls);
  }
  site_table_emit(unit, &sites);
  if (functions || LLVMGetNamedFunction(unit->module, "__cudaRegisterFatBinary")) link_loader(unit);
  site_table_free(&sites);
  hmfree(inlined);
  arrfree(functions);
}
