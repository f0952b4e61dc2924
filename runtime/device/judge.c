// Decides the accesses that fail their inline comparison.
#include "lookup.h"
#include "record.h"

static FaultKind fault_against(Object object, bool is_aligned) {
  switch (object.kind) {
  case OBJECT_FREED_BLOCK:
  case OBJECT_FREED_HEAP_BLOCK: return FAULT_USE_AFTER_FREE;
  case OBJECT_OUT_OF_SCOPE: return FAULT_USE_AFTER_SCOPE;
  case OBJECT_NULL: return FAULT_NULL_POINTER;
  case OBJECT_WILD: return FAULT_WILD_POINTER;
  default: return is_aligned ? FAULT_OUT_OF_BOUNDS : FAULT_MISALIGNED;
  }
}

// The object that an access derived from `root` has to lie within.
static __attribute__((noinline)) Object resolve(uint64_t root, uint64_t address, const Scope *scope) {
  Object around = find_object(root, scope);
  Object target = find_object(address, scope);
  if (object_is_known(target) && root_may_reach(root, around, target)) return target;
  if (object_owns(around, root)) return around;
  if (root < NULL_PAGE_SIZE || address < NULL_PAGE_SIZE) return (Object){.kind = OBJECT_NULL};
  return is_unreadable(address) ? (Object){.kind = OBJECT_WILD} : (Object){.kind = OBJECT_UNKNOWN, .space = space_of(address)};
}

// Returns whether the access may be performed, and records a fault if not.
EXPORTED_COLD bool __gpubounds_judge(const Site *site, uint64_t offset, uint64_t width, uint64_t base,
                                     uint64_t size, uint64_t origin, const Scope *scope) {
  if (!width) return true;
  uint64_t address = base + offset;
  bool is_aligned = !(address & (site->alignment - 1));
  Object object = {base, size, base + size, origin & 0xff, origin >> 8 & 0xff};
  if (!origin_is_tag(origin)) {
    object = resolve(origin, address, scope);
    if (!object_is_known(object) && site->flags & SITE_CONSTANT_ADDRESS) object.kind = OBJECT_WILD;
    if (is_aligned && object_is_live(object) && object_holds(object, address, width)) return true;
    if (is_aligned && !object_is_known(object)) {
      count_unknown_access();
      return true;
    }
  }
  record_fault(site, fault_against(object, is_aligned), address, width, origin, object);
  return false;
}
