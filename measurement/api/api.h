/* What the headers of the adapter interface share. */
#pragma once

/** Exported from libinstr.so for the adapters. Not part of the public interface. */
#define INSTR_EXPORT __attribute__((visibility("default")))
