// A libcupti.so.13 that delivers the fake driver's calls to one subscriber.
#include "fake.h"

static CUpti_CallbackFunc subscriber;
static void *subscriber_data;
static _Atomic bool is_enabled[CUPTI_DRIVER_TRACE_CBID_SIZE];
static _Thread_local bool is_in_callback;

// As with the real one, the calls that a callback makes are not heard.
static void deliver(CUpti_CallbackId id, CUpti_CallbackData *call) {
  if (!is_enabled[id] || is_in_callback) return;
  is_in_callback = true;
  subscriber(subscriber_data, CUPTI_CB_DOMAIN_DRIVER_API, id, call);
  is_in_callback = false;
}

static bool is_driver_call(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return domain == CUPTI_CB_DOMAIN_DRIVER_API && id < CUPTI_DRIVER_TRACE_CBID_SIZE && fake_call_names[id];
}

EXPORTED CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
  if (subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber = callback;
  subscriber_data = data;
  fake_listener = deliver;
  *handle = (CUpti_SubscriberHandle)&subscriber;
  return CUPTI_SUCCESS;
}

EXPORTED CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                         CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (is_driver_call(domain, id)) is_enabled[id] = enable;
  return handle ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

EXPORTED CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
  if (!is_driver_call(domain, id)) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = fake_call_names[id];
  return CUPTI_SUCCESS;
}
