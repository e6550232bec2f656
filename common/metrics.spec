# The built-in counter specification. docs/counters.md describes the statements;
# `instr counters spec` prints this file as a start for one's own.
#
# Several `measure` or `compute` lines for one name are alternatives, and the first that can be
# had wins. The portable PAPI presets therefore come first, and the processors' own events after.

### The trees

compose CYCLES = BUSY + STALL
compose STALL = STALL_FRONTEND + STALL_BACKEND
compute BUSY = CYCLES - STALL
describe CYCLES = Processor cycles while the thread ran.
describe BUSY = Cycles that were not stalled.
describe STALL = Cycles in which the core made no progress.

compose INSTRUCTION = BRANCH + FLOATING_POINT + INTEGER + MEMORY + VECTOR
compose BRANCH = BRANCH_PRED + BRANCH_MISP
compose FLOATING_POINT = FP_ADD + FP_MUL + FP_FMA + FP_DIV + FP_INV + FP_SQRT
compose MEMORY = LOAD + STORE + SYNCH
compute BRANCH_PRED = BRANCH - BRANCH_MISP
describe INSTRUCTION = Instructions completed. The classes overlap: a vector load is in two.
describe BRANCH = Branch instructions.
describe BRANCH_PRED = Branches that were predicted correctly.
describe BRANCH_MISP = Branches that were mispredicted.
describe FLOATING_POINT = Floating-point instructions, whatever their width.
describe INTEGER = Integer instructions.
describe MEMORY = Loads, stores and synchronisation instructions.
describe VECTOR = Vector instructions.

compose DATA_ACCESS = DATA_HIT_L1$ + DATA_HIT_L2$ + DATA_HIT_L3$ + DATA_HIT_MEM
compose DATA_HIT_L1$ = DATA_LOAD_FROM_L1$ + DATA_STORE_INTO_L1$
compose DATA_HIT_L2$ = DATA_LOAD_FROM_L2$ + DATA_STORE_INTO_L2$
compose DATA_HIT_L3$ = DATA_LOAD_FROM_L3$ + DATA_STORE_INTO_L3$
compose DATA_HIT_MEM = DATA_LOAD_FROM_MEM + DATA_STORE_INTO_MEM
compute DATA_ACCESS = L1_D_ACCESS
compute DATA_ACCESS = LOAD_STORE
compute DATA_HIT_L1$ = L1_D_ACCESS - L1_D_MISS
compute DATA_HIT_L1$ = LOAD_STORE - L1_D_MISS
compute DATA_HIT_L2$ = L1_D_MISS - L2_D_MISS
compute DATA_HIT_L3$ = L2_D_MISS - L3_D_MISS
compute DATA_HIT_MEM = L3_D_MISS
compute DATA_LOAD_FROM_L1$ = LOAD - L1_LOAD_MISS
compute DATA_LOAD_FROM_L2$ = L1_LOAD_MISS - L2_LOAD_MISS
compute DATA_LOAD_FROM_L3$ = L2_LOAD_MISS - L3_LOAD_MISS
compute DATA_LOAD_FROM_MEM = L3_LOAD_MISS
compute DATA_STORE_INTO_L1$ = STORE - L1_STORE_MISS
compute DATA_STORE_INTO_L2$ = L1_STORE_MISS - L2_STORE_MISS
compute DATA_STORE_INTO_L3$ = L2_STORE_MISS - L3_STORE_MISS
compute DATA_STORE_INTO_MEM = L3_STORE_MISS
describe DATA_ACCESS = Data accesses, by the level that served them. Prefetching can make a level negative.
describe DATA_HIT_L1$ = Data accesses served by the first-level cache.
describe DATA_HIT_L2$ = Data accesses served by the second-level cache.
describe DATA_HIT_L3$ = Data accesses served by the third-level cache or another core's cache.
describe DATA_HIT_MEM = Data accesses served by memory.

compose INST_ACCESS = INST_HIT_L1$ + INST_HIT_L2$ + INST_HIT_L3$ + INST_HIT_MEM
compute INST_ACCESS = L1_I_ACCESS
compute INST_HIT_L1$ = L1_I_ACCESS - L1_I_MISS
compute INST_HIT_L2$ = L1_I_MISS - L2_I_MISS
compute INST_HIT_L3$ = L2_I_MISS - L3_I_MISS
compute INST_HIT_MEM = L3_I_MISS
describe INST_ACCESS = Instruction fetches, by the level that served them.

compose TLB_ACCESS = DATA_TLB_ACCESS + INST_TLB_ACCESS
compose DATA_TLB_ACCESS = DATA_TLB_HIT + DATA_TLB_MISS
compose INST_TLB_ACCESS = INST_TLB_HIT + INST_TLB_MISS
compute DATA_TLB_ACCESS = L1_D_ACCESS
compute DATA_TLB_ACCESS = LOAD_STORE
compute DATA_TLB_HIT = L1_D_ACCESS - DATA_TLB_MISS
compute DATA_TLB_HIT = LOAD_STORE - DATA_TLB_MISS
compute INST_TLB_HIT = INST_TLB_ACCESS - INST_TLB_MISS
describe TLB_ACCESS = Address translations.
describe DATA_TLB_MISS = Translations of data addresses that missed the TLB.
describe INST_TLB_MISS = Translations of instruction addresses that missed the TLB.

### Ratios

ratio IPC = INSTRUCTION / CYCLES
ratio BRANCH_MISS_RATE = BRANCH_MISP / BRANCH
ratio L1_D_MISS_RATE = L1_D_MISS / L1_D_ACCESS
ratio L1_D_MISS_RATE = L1_D_MISS / LOAD_STORE
ratio L2_D_MISS_RATE = L2_D_MISS / L1_D_MISS
ratio L3_MISS_RATE = L3_MISS / L3_ACCESS
ratio FLOP_RATE = FLOPS / time
ratio DOUBLE_FLOP_RATE = DOUBLE_FLOPS / time
describe IPC = Instructions per cycle.
describe BRANCH_MISS_RATE = The share of branches that were mispredicted.
describe L1_D_MISS_RATE = The share of data accesses that missed the first-level cache.
describe L2_D_MISS_RATE = The share of first-level data misses that missed the second level too.
describe L3_MISS_RATE = The share of third-level accesses that missed.
describe FLOP_RATE = Floating-point operations per second of one thread's time.
describe DOUBLE_FLOP_RATE = Double-precision operations per second of one thread's time.

### Groups

aggroup SOFTWARE = page-faults context-switches task-clock
aggroup RUSAGE = ru_utime ru_stime ru_minflt ru_majflt ru_inblock ru_oublock ru_nvcsw ru_nivcsw

### PAPI presets

measure CYCLES = PAPI_TOT_CYC
measure STALL = PAPI_STL_CCY
measure INSTRUCTION = PAPI_TOT_INS
measure BRANCH = PAPI_BR_INS
measure BRANCH_MISP = PAPI_BR_MSP
measure COND_BRANCH = PAPI_BR_CN
measure UNCOND_BRANCH = PAPI_BR_UCN
measure INTEGER = PAPI_INT_INS
measure VECTOR = PAPI_VEC_INS
measure FLOATING_POINT = PAPI_FP_INS
measure FP_ADD = PAPI_FAD_INS
measure FP_MUL = PAPI_FML_INS
measure FP_FMA = PAPI_FMA_INS
measure FP_DIV = PAPI_FDV_INS
measure FP_INV = PAPI_FNV_INS
measure FP_SQRT = PAPI_FSQ_INS
measure FLOPS = PAPI_FP_OPS
measure DOUBLE_FLOPS = PAPI_DP_OPS
measure SINGLE_FLOPS = PAPI_SP_OPS
compute FLOPS = DOUBLE_FLOPS + SINGLE_FLOPS
measure LOAD = PAPI_LD_INS
measure STORE = PAPI_SR_INS
measure LOAD_STORE = PAPI_LST_INS
measure SYNCH = PAPI_SYC_INS
measure DATA_TLB_MISS = PAPI_TLB_DM
measure INST_TLB_MISS = PAPI_TLB_IM
measure TLB_MISS = PAPI_TLB_TL
measure L1_ACCESS = PAPI_L1_TCA
measure L1_MISS = PAPI_L1_TCM
measure L1_D_ACCESS = PAPI_L1_DCA
measure L1_D_MISS = PAPI_L1_DCM
measure L1_I_ACCESS = PAPI_L1_ICA
measure L1_I_MISS = PAPI_L1_ICM
measure L1_LOAD_MISS = PAPI_L1_LDM
measure L1_STORE_MISS = PAPI_L1_STM
measure L2_ACCESS = PAPI_L2_TCA
measure L2_MISS = PAPI_L2_TCM
measure L2_D_ACCESS = PAPI_L2_DCA
measure L2_D_MISS = PAPI_L2_DCM
measure L2_I_ACCESS = PAPI_L2_ICA
measure L2_I_MISS = PAPI_L2_ICM
measure L2_LOAD_MISS = PAPI_L2_LDM
measure L2_STORE_MISS = PAPI_L2_STM
measure L3_ACCESS = PAPI_L3_TCA
measure L3_MISS = PAPI_L3_TCM
measure L3_D_ACCESS = PAPI_L3_DCA
measure L3_D_MISS = PAPI_L3_DCM
measure L3_I_ACCESS = PAPI_L3_ICA
measure L3_I_MISS = PAPI_L3_ICM
measure L3_LOAD_MISS = PAPI_L3_LDM
measure L3_STORE_MISS = PAPI_L3_STM

### AMD Zen

measure CYCLES = CYCLES_NOT_IN_HALT
measure INSTRUCTION = RETIRED_INSTRUCTIONS
measure BRANCH = RETIRED_BRANCH_INSTRUCTIONS
measure BRANCH_MISP = RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED
measure FLOPS = RETIRED_SSE_AVX_FLOPS:ANY
measure LOAD = LS_DISPATCH:LD_DISPATCH
measure STORE = LS_DISPATCH:STORE_DISPATCH
measure L1_D_ACCESS = LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH
measure L1_I_ACCESS = IC_TAG_HIT_MISS:ALL_IC_ACCESS
measure L1_I_MISS = IC_TAG_HIT_MISS:IC_MISS
measure INST_HIT_L2$ = INSTRUCTION_CACHE_REFILLS_FROM_L2
measure L2_I_MISS = INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM
measure DATA_TLB_MISS = L1_DTLB_MISS:TLB_RELOAD_4K_L2_MISS:TLB_RELOAD_COALESCED_PAGE_MISS:TLB_RELOAD_2M_L2_MISS:TLB_RELOAD_1G_L2_MISS
measure INST_TLB_MISS = L1_ITLB_MISS_L2_ITLB_MISS:IF4K:COALESCED4K:IF2M:IF1G
measure DATA_HIT_L2$ = DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:LCL_L2
# Zen 4
measure L1_D_MISS = DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:LCL_L2:LOCAL_CCX:NEAR_CACHE_NEAR_FAR:FAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR
measure DATA_HIT_L3$ = DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:LOCAL_CCX:NEAR_CACHE_NEAR_FAR:FAR_CACHE_NEAR_FAR
measure DATA_HIT_MEM = DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR:DRAM_IO_FAR:ALT_MEM_NEAR_FAR
measure VECTOR = RETIRED_FP_OPS_BY_WIDTH:PACK128_UOPS_RETIRED:PACK256_UOPS_RETIRED:PACK512_UOPS_RETIRED
# Zen 3
measure L1_D_MISS = DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:LCL_L2:INT_CACHE:EXT_CACHE_LCL:EXT_CACHE_RMT:MEM_IO_LCL:MEM_IO_RMT
measure DATA_HIT_L3$ = DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:INT_CACHE:EXT_CACHE_LCL:EXT_CACHE_RMT
measure DATA_HIT_MEM = DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL:MEM_IO_RMT
# Zen 2
measure L1_D_MISS = DATA_CACHE_REFILLS_FROM_SYSTEM:MABRESP_LCL_L2:LS_MABRESP_LCL_CACHE:LS_MABRESP_RMT_CACHE:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM
measure DATA_HIT_L2$ = DATA_CACHE_REFILLS_FROM_SYSTEM:MABRESP_LCL_L2
measure DATA_HIT_L3$ = DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_CACHE:LS_MABRESP_RMT_CACHE
measure DATA_HIT_MEM = DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM
measure INST_TLB_MISS = L1_ITLB_MISS_L2_ITLB_MISS:IF4K:IF2M:IF1G

### Intel Xeon

measure CYCLES = CPU_CLK_UNHALTED:THREAD_P
measure STALL = CYCLE_ACTIVITY:STALLS_TOTAL
measure INSTRUCTION = INST_RETIRED:ANY_P
measure BRANCH = BR_INST_RETIRED:ALL_BRANCHES
measure BRANCH_MISP = BR_MISP_RETIRED:ALL_BRANCHES
measure LOAD = MEM_INST_RETIRED:ALL_LOADS
measure STORE = MEM_INST_RETIRED:ALL_STORES
measure LOAD_STORE = MEM_INST_RETIRED:ANY
# These count a fused multiply-add twice. From Ice Lake on, libpfm4 does not combine their masks.
measure FLOATING_POINT = FP_ARITH_INST_RETIRED:SCALAR_DOUBLE:SCALAR_SINGLE:128B_PACKED_DOUBLE:128B_PACKED_SINGLE:256B_PACKED_DOUBLE:256B_PACKED_SINGLE:512B_PACKED_DOUBLE:512B_PACKED_SINGLE
measure VECTOR = FP_ARITH_INST_RETIRED:128B_PACKED_DOUBLE:128B_PACKED_SINGLE:256B_PACKED_DOUBLE:256B_PACKED_SINGLE:512B_PACKED_DOUBLE:512B_PACKED_SINGLE
compute FLOATING_POINT = FP_ARITH_INST_RETIRED:SCALAR + FP_ARITH_INST_RETIRED:128B_PACKED_DOUBLE + FP_ARITH_INST_RETIRED:4_FLOPS + FP_ARITH_INST_RETIRED:8_FLOPS + FP_ARITH_INST_RETIRED:512B_PACKED_SINGLE
measure VECTOR = FP_ARITH_INST_RETIRED:VECTOR
measure DATA_LOAD_FROM_L1$ = MEM_LOAD_RETIRED:L1_HIT
measure DATA_LOAD_FROM_L2$ = MEM_LOAD_RETIRED:L2_HIT
measure DATA_LOAD_FROM_L3$ = MEM_LOAD_RETIRED:L3_HIT
measure DATA_LOAD_FROM_MEM = MEM_LOAD_RETIRED:L3_MISS
measure L1_I_MISS = FRONTEND_RETIRED:L1I_MISS
measure L2_I_MISS = FRONTEND_RETIRED:L2_MISS
measure INST_TLB_MISS = ITLB_MISSES:WALK_COMPLETED
measure LOAD_TLB_MISS = DTLB_LOAD_MISSES:WALK_COMPLETED
measure STORE_TLB_MISS = DTLB_STORE_MISSES:WALK_COMPLETED
compose DATA_TLB_MISS = LOAD_TLB_MISS + STORE_TLB_MISS

### Arm Neoverse

# The _SPEC events include instructions that were executed speculatively and then dropped.
measure CYCLES = CPU_CYCLES
measure STALL_FRONTEND = STALL_FRONTEND
measure STALL_BACKEND = STALL_BACKEND
measure INSTRUCTION = INST_RETIRED
measure BRANCH = BR_RETIRED
measure BRANCH_MISP = BR_MIS_PRED_RETIRED
measure INTEGER = DP_SPEC
measure FLOATING_POINT = VFP_SPEC
measure LOAD = LD_SPEC
measure STORE = ST_SPEC
measure NEON = ASE_SPEC
measure SVE = SVE_INST_SPEC
compose VECTOR = NEON + SVE
measure L1_D_ACCESS = L1D_CACHE
measure L1_D_MISS = L1D_CACHE_REFILL
measure L1_LOAD_MISS = L1D_CACHE_REFILL_RD
measure L1_STORE_MISS = L1D_CACHE_REFILL_WR
# The second level is unified, so these include instruction fetches.
measure L2_D_MISS = L2D_CACHE_REFILL
measure L2_LOAD_MISS = L2D_CACHE_REFILL_RD
measure L2_STORE_MISS = L2D_CACHE_REFILL_WR
measure L3_LOAD_MISS = LL_CACHE_MISS_RD
measure L1_I_ACCESS = L1I_CACHE_ACCESS
measure L1_I_MISS = L1I_CACHE_REFILL
measure DATA_TLB_ACCESS = L1D_TLB
measure DATA_TLB_MISS = DTLB_WALK
measure INST_TLB_ACCESS = L1I_TLB
measure INST_TLB_MISS = ITLB_WALK

### Linux perf

measure CYCLES = perf::CYCLES
measure INSTRUCTION = perf::INSTRUCTIONS
measure BRANCH = perf::BRANCHES
measure BRANCH_MISP = perf::BRANCH-MISSES
