#include "json.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Json *json_text(const char *text) {
  size_t length = strlen(text);
  size_t room = length;
  char *valid = malloc(length + 1);
  char *end = valid;
  iconv_t converter = iconv_open("UTF-8//IGNORE", "UTF-8");
  if (!valid || converter == (iconv_t)-1) abort();
  iconv(converter, (char **)&text, &length, &end, &room);
  iconv_close(converter);
  Json *string = json_object_new_string_len(valid, (int)(end - valid));
  free(valid);
  return string;
}

Json *json_put(Json *object, const char *key, Json *value) {
  json_object_object_add(object, key, value);
  return value;
}

Json *json_append(Json *array, Json *value) {
  json_object_array_add(array, value);
  return value;
}

void json_put_text(Json *object, const char *key, const char *text) {
  if (text) json_put(object, key, json_text(text));
}

void json_put_format(Json *object, const char *key, const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&text, format, arguments) < 0) abort();
  va_end(arguments);
  json_put_text(object, key, text);
  free(text);
}

void json_put_number(Json *object, const char *key, int64_t value) {
  json_put(object, key, json_object_new_int64(value));
}

Json *json_at(const Json *object, const char *key) { return json_object_object_get(object, key); }

const char *json_text_at(const Json *object, const char *key) {
  Json *value = json_at(object, key);
  return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

int64_t json_number_at(const Json *object, const char *key) {
  return json_object_get_int64(json_at(object, key));
}
size_t json_length(const Json *array) {
  return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

const char *json_serialise(Json *value) {
  return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                   JSON_C_TO_STRING_NOSLASHESCAPE);
}
