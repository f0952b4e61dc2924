// Finishes the features of nvcc that the compatibility header can only mark.
#pragma once

#include "ir/unit.h"

void lower_nvcc_features(Unit *unit, bool is_device);
// Makes the host's code reach a __managed__ variable through the pointer that cudart fills in.
void lower_managed_on_host(Unit *unit, Value variable);
void mend_relocatable_device_code(Unit *unit);
void make_module_name_unique(Unit *unit);
void give_stubs_nvcc_names(Unit *unit);
