// Short forms of json-c. The readers accept any value, so that a damaged file cannot crash them.
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

typedef json_object Json;

// Bytes that are not UTF-8 are left out.
Json *json_text(const char *text);
// These return the new child.
Json *json_put(Json *object, const char *key, Json *value);
Json *json_append(Json *array, Json *value);
// A null text is left out.
void json_put_text(Json *object, const char *key, const char *text);
__attribute__((format(printf, 3, 4))) void json_put_format(Json *object, const char *key, const char *format,
                                                           ...);
void json_put_number(Json *object, const char *key, int64_t value);

// Null, zero and empty stand for what is absent or of another type.
Json *json_at(const Json *object, const char *key);
const char *json_text_at(const Json *object, const char *key);
int64_t json_number_at(const Json *object, const char *key);
size_t json_length(const Json *array);

#define FOR_ELEMENTS(element, array)                                                                         \
  for (Json *element##_all = (array), *element = NULL; element##_all; element##_all = NULL)                  \
    for (size_t element##_index = 0;                                                                         \
         element##_index < json_length(element##_all) &&                                                     \
         ((element) = json_object_array_get_idx(element##_all, element##_index), true);                      \
         ++element##_index)

const char *json_serialise(Json *value);
