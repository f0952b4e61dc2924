// The address space. Device memory is host memory, in pages that are only accessible while they hold blocks.
#pragma once

#include "fake.h"

typedef enum { DEVICE, POOL, MANAGED, PINNED, REGISTERED, VARIABLE, RESERVED } Kind;

struct CUmemPoolHandle_st {
  CUdevice device;
  bool is_open_to[DEVICE_LIMIT];
};

typedef struct {
  CUdeviceptr start;
  size_t size;
  size_t span; // What it takes of the address space.
  uint64_t id;
  Kind kind;
  CUdevice device;
  CUcontext context; // Null in a pool.
  CUmemoryPool pool;
  CUstream freed_on; // Set while the free is queued.
} Block;

// Ordered by address. A pointer into it lasts until the next change or wait.
extern Block *blocks;

Block *block_at(CUdeviceptr address);
// Gives it the lowest address that fits.
CUdeviceptr place_block(Block block);
// For memory that lies outside the pages.
void add_block(Block block);
void remove_block(Block *block);
size_t free_bytes(CUdevice device);
// Whether an address is of the pages, with or without a block.
bool is_driver_address(CUdeviceptr address);
