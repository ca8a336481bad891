/*
 * A virtual x86 PMU for QEMU's TCG, with known answers. See docs/labs.md.
 * x86-lab compiles it into QEMU, so it is not among the project's own build targets.
 *
 * The registers follow Intel's architectural performance monitoring and AMD's PerfCtrCore with
 * PerfMonV2. Instructions are exact for each CPU and ring; every other event is a ratio to them,
 * which the running thread's phase sets. It needs -icount, under which one thread runs all CPUs,
 * so nothing here is locked.
 *
 * SPDX-License-Identifier: MIT
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "hw/boards.h"
#include "hw/i386/apic_internal.h"
#include "tcg/helper-tcg.h"

#define PER 10000            /* a rate is events in this many instructions */
#define UNKNOWN_RATE 70000   /* plus code % 9973: seven to eight events for each instruction */
#define WRAP (1ULL << 48)
#define QUANTUM 20000        /* instructions before another CPU gets its turn */
#define GENERAL 8
#define FIXED 4
#define SLOTS (GENERAL + 3)

/* An event select register */
#define SEL_USR (1ULL << 16)
#define SEL_OS (1ULL << 17)
#define SEL_INT (1ULL << 20)
#define SEL_ENABLE (1ULL << 22)
#define SEL_GUEST (1ULL << 40)
#define SEL_HOST (1ULL << 41)
#define SEL_CODE 0xfff84ffffULL /* event, umask, edge, invert, cmask, and AMD's upper event bits */
#define SEL_AMD_MERGE 0xf000000ffULL

#define GLOBAL_METRICS (1ULL << 48)

/* PERF_METRICS, in 255ths of the slots, from the lowest byte up */
#define LEVEL1 (102 | 26 << 8 | 51 << 16 | 76ULL << 24) /* retiring, bad speculation, front, back */
#define LEVEL2 (20 | 18 << 8 | 31 << 16 | 46ULL << 24)  /* heavy, mispredict, fetch latency, memory */

/* How a phase changes an event. TIME is for cycles and for whatever is a share of them. */
typedef enum { STEADY, TIME, BRANCH_MISS, CACHE_MISS, KINDS } Kind;

/*
 * A thread selects a phase by setting its GS base to PHASE_BASE plus the number. Linux switches
 * that register with the thread, so the phase also covers the thread's time in the kernel.
 */
#define PHASE_BASE 0x70740000

/* Each phase's rates, in percent of the tables below. */
static const unsigned phases[][KINDS] = {
    {100, 100, 100, 100},
    {100, 80, 50, 40},
    {100, 200, 400, 80},
    {100, 400, 200, 160},
};

typedef struct {
    uint64_t code;
    unsigned rate;
    Kind kind;
} Rate;

#define BIG_CORE \
    {0x00c0, PER}, {0x003c, 8000, TIME}, \
    {0x00c4, 2000}, {0x00c5, 40, BRANCH_MISS},    /* branches, and misses */ \
    {0x4f2e, 100}, {0x412e, 25, CACHE_MISS},     /* last level: references, and misses */ \
    {0x81d0, 3000}, {0x82d0, 1200},  /* loads, stores */ \
    {0x0151, 150}                    /* L1D.REPLACEMENT */
#define BEFORE_GOLDEN_COVE \
    {0x0283, 30},                    /* L1I misses */ \
    {0x0e08, 8}, {0x0e49, 3},        /* dTLB: load misses, store misses */ \
    {0x2085, 10}, {0x0e85, 2},       /* iTLB: second-level hits, misses */ \
    {0x013c, 60, TIME}, {0x023c, 60, TIME}       /* the crystal; and it, while the sibling is idle */

static const Rate skylake_rates[] = {
    BIG_CORE, BEFORE_GOLDEN_COVE,
    {0x02c2, 12800, TIME}, {0x010e, 14400, TIME}, {0x019c, 6400, TIME}, /* retired, issued, not delivered */
    {0x010d, 400, TIME}, {0x100010d, 400, TIME}, {0x100030d, 400, TIME}, /* recovery cycles */
    {},
};

static const Rate icelake_rates[] = {
    BIG_CORE, BEFORE_GOLDEN_COVE,
    {0x01a4, 40000, TIME}, {0x02c2, 16000, TIME}, {0x010e, 20000, TIME}, {0x019c, 8000, TIME},
    {0x100d, 0}, {0x104010d, 0}, {0x010d, 0, TIME}, {0x104030d, 0}, /* corrections in perf's formulas */
    {},
};

static const Rate golden_cove_rates[] = {
    BIG_CORE,
    {0x013c, 6000, TIME}, {0x04c4, 2000}, {0x04c5, 40, BRANCH_MISS},
    {0xe124, 150}, {0xe424, 30}, {0x0e12, 8}, {0x0e13, 3}, {0x0e11, 2},
    {0x01a4, 48000, TIME}, {0x02c2, 19200, TIME}, {0x10ad, 480, TIME}, /* dropped: 1% of slots */
    /* Below memory bound: cycles bound on loads, and on stores; stalled past L1D, L2 and L3 */
    {0x50021a6, 2400, TIME}, {0x20040a6, 160, TIME},
    {0x3000347, 2000, TIME}, {0x5000547, 1760, TIME}, {0x9000947, 1440, TIME},
    {0x1000820, 3200, TIME}, {0x4000820, 960, TIME}, /* cycles with one read outstanding, and with four */
    {0x20d1, 12, CACHE_MISS},                        /* MEM_LOAD_RETIRED.L3_MISS */
    /* Below fetch latency: L1I, iTLB, DSB switches, LCP; resteers, and unknown branches */
    {0x0480, 480, TIME}, {0x0483, 160, TIME}, {0x0261, 80, TIME}, {0x0187, 40, TIME},
    {0x80ad, 240, TIME}, {0x40ad, 80, TIME},
    {0x04c2, 1440, TIME}, {0x10404c2, 32, TIME}, {0x01ae, 24000, TIME}, /* microcode, switches to it, issued */
    /* Below fetch bandwidth: cycles with any and with full delivery, from the DSB and from MITE */
    {0x1000879, 4000, TIME}, {0x6000879, 3200, TIME}, {0x1000479, 960, TIME}, {0x6000479, 480, TIME},
    {0x10009b0, 320, TIME},                          /* the divider */
    {},
};

static const Rate gracemont_rates[] = {
    {0x00c0, PER}, {0x003c, 20000, TIME}, {0x013c, 15000, TIME},
    {0x00c4, 1000}, {0x00c5, 80, BRANCH_MISS}, {0x4f2e, 200}, {0x412e, 120, CACHE_MISS},
    {0x81d0, 2500}, {0x82d0, 1000}, {0x0380, 2200}, {0x0280, 66},
    {0x0e08, 16}, {0x0e49, 7}, {0x0481, 6},
    {0x00c2, 15000, TIME}, {0x0073, 5000, TIME}, {0x0071, 30000, TIME}, {0x0074, 50000, TIME}, /* top-down */
    {0x7271, 18000, TIME}, {0x8d71, 12000, TIME}, /* fetch latency and bandwidth */
    {0x2071, 9000, TIME}, {0x1071, 4000, TIME}, {0x0271, 3000, TIME}, {0x4071, 2000, TIME},
    {0x0171, 1000, TIME}, {0x0871, 6000, TIME}, {0x0471, 3000, TIME}, {0x8071, 2000, TIME},
    {0x0473, 3500, TIME}, {0x0373, 1500, TIME},   /* mispredicts, machine clears */
    {0x0173, 1000, TIME}, {0x0273, 500, TIME},
    {0x0174, 10000, TIME},                        /* allocation restrictions; then the resources */
    {0x0274, 22000, TIME}, {0x0874, 6000, TIME}, {0x2074, 2000, TIME}, {0x4074, 9000, TIME}, {0x1074, 1000, TIME},
    {},
};

#define ZEN(slots) \
    {0x00c0, PER}, {0x0076, 6250, TIME}, {0x100000120, 5000, TIME}, \
    {0x00c2, 1800}, {0x00c3, 54, BRANCH_MISS}, \
    {0xff60, 400}, {0x0964, 60, CACHE_MISS},               /* level 2: references, and misses */ \
    {0x0040, 3500}, {0xc860, 140}, {0xff5a, 50}, {0x0080, 900}, {0x0081, 9}, \
    {0xff45, 70}, {0xf045, 7}, {0x0084, 11}, {0xff85, 1}, \
    {0x00a9, 625, TIME}, {0x0287, 625, TIME}, {0x0187, 1250, TIME}, /* stalled cycles: front (new, old), back (old) */ \
    {0x02d6, 4000, TIME}, {0xa2d6, 3200, TIME},      /* ex_no_retire: not_complete, load_not_complete */ \
    {0x1000000c2, slots * 7 / 100, TIME},            /* ex_ret_ucode_ops */ \
    {0x00c1, slots * 35 / 100, TIME},                /* ex_ret_ops */ \
    {0x07aa, slots * 40 / 100, TIME},                /* de_src_op_disp.all */ \
    {0x1000001a0, slots * 25 / 100, TIME},           /* de_no_dispatch_per_slot.no_ops_from_frontend */ \
    {0x100001ea0, slots * 30 / 100, TIME},           /* .backend_stalls */ \
    {0x1000060a0, slots * 5 / 100, TIME}             /* .smt_contention */

/* Each adds the cycles in which the front end left every slot empty, and pipeline restarts. */
static const Rate zen4_rates[] = {ZEN(37500), {0x1060001a0, 1000, TIME}, {0x0096, 36, BRANCH_MISS}, {}};
static const Rate zen5_rates[] = {ZEN(50000), {0x1080001a0, 1000, TIME}, {0x019f, 36, BRANCH_MISS}, {}};

typedef struct Model {
    unsigned id; /* family << 8 | model */
    bool amd;
    unsigned version, general, fixed;
    const Rate *rates;
    unsigned fixed_rates[FIXED]; /* instructions, cycles, reference cycles, slots */
    uint64_t metrics;
    unsigned offcore[2];         /* the events that OFFCORE_RSP_0 and 1 qualify */
    unsigned offcore_scale;
    bool core_energy;
    unsigned dram_unit;          /* DRAM's energy counts 2^-N J; 0 if there is none */
    const struct Model *atom;
} Model;

static const Model gracemont = {
    0x697, false, 5, 6, 3, gracemont_rates, {PER, 20000, 15000}, 0, {0x01b7, 0x02b7}, 2, true,
};

static const Model models[] = {
    {0x655, false, 4, 4, 3, skylake_rates, {PER, 8000, 6000}, 0, {0x01b7, 0x01bb}, 1, false, 16},
    {0x66a, false, 5, 8, 4, icelake_rates, {PER, 8000, 6000, 40000}, LEVEL1, {0x01b7, 0x01bb}, 1, false, 16},
    {0x68f, false, 5, 8, 4, golden_cove_rates, {PER, 8000, 6000, 48000}, LEVEL1 | LEVEL2 << 32,
     {0x012a, 0x012b}, 1, false, 14},
    {0x697, false, 5, 8, 4, golden_cove_rates, {PER, 8000, 6000, 48000}, LEVEL1 | LEVEL2 << 32,
     {0x012a, 0x012b}, 1, true, 0, &gracemont},
    {0x1911, true, 2, 6, 0, zen4_rates},
    {0x1a02, true, 2, 6, 0, zen5_rates},
};

typedef struct {
    uint64_t value;
    unsigned part;    /* of an event, in PERths */
    unsigned rate[2]; /* in the kernel, in user mode; 0 while stopped */
    bool interrupts;
} Counter;

typedef struct {
    const Model *model, *package;
    int64_t retired, charged; /* instructions: that icount has booked, that the counters have seen */
    bool user, pending;
    unsigned phase;
    Counter counter[GENERAL + FIXED];
    uint64_t select[GENERAL], fixed_control, global_control, status, metrics, offcore[2];
} Pmu;

static Pmu pmus[256];
static uint32_t accesses; /* to any CPU's PMU registers; under KVM each one is an exit to the host */

static Pmu *pmu_of(CPUState *cs)
{
    Pmu *p = &pmus[cs->cpu_index];

    if (!p->model) {
        uint32_t v = X86_CPU(cs)->env.cpuid_version;
        unsigned id = ((v >> 8 & 15) + (v >> 20 & 255)) << 8 | (v >> 12 & 0xf0) | (v >> 4 & 15);

        for (int i = 0; i < ARRAY_SIZE(models); i++) {
            if (models[i].id == id) {
                p->model = p->package = &models[i];
            }
        }
        g_assert(p->model);
        if (p->model->atom && cs->cpu_index >= (current_machine->smp.cpus + 1) / 2) {
            p->model = p->model->atom;
        }
        p->global_control = (1 << p->model->general) - 1;
    }
    return p;
}

static uint64_t global_bit(int i)
{
    return 1ULL << (i < GENERAL ? i : 32 + i - GENERAL);
}

static unsigned rate_of(Pmu *p, uint64_t code)
{
    const Model *m = p->model;

    if (m->amd && code == SEL_AMD_MERGE) {
        return 0;
    }
    for (int i = 0; i < 2; i++) {
        if (!m->amd && code == m->offcore[i]) {
            /* Bit 1 asks for stores. "Any response" is bit 16 on most cores, or all of 18 to 21. */
            bool any = p->offcore[i] >> 16 & 1 || (p->offcore[i] >> 18 & 15) == 15;

            return m->offcore_scale * (p->offcore[i] & 2 ? (any ? 20 : 5) : (any ? 60 : 12));
        }
    }
    for (const Rate *r = m->rates; r->code; r++) {
        if (r->code == code) {
            return r->rate * phases[p->phase][r->kind] / 100;
        }
    }
    return UNKNOWN_RATE + code % 9973;
}

/* Works out from the control registers what each counter counts. */
static void program(Pmu *p)
{
    const Model *m = p->model;

    for (int i = 0; i < m->general; i++) {
        uint64_t s = p->select[i];
        bool guest_only = m->amd && (s & (SEL_GUEST | SEL_HOST)) == SEL_GUEST;
        bool on = s & SEL_ENABLE && p->global_control & global_bit(i) && !guest_only;
        unsigned rate = on ? rate_of(p, s & SEL_CODE) : 0;

        p->counter[i].rate[0] = s & SEL_OS ? rate : 0;
        p->counter[i].rate[1] = s & SEL_USR ? rate : 0;
        p->counter[i].interrupts = s & SEL_INT;
    }
    for (int i = 0; i < m->fixed; i++) {
        Counter *c = &p->counter[GENERAL + i];
        unsigned s = p->fixed_control >> 4 * i;
        unsigned rate = p->global_control & global_bit(GENERAL + i) ? m->fixed_rates[i] : 0;

        rate = rate * phases[p->phase][i ? TIME : STEADY] / 100;
        c->rate[0] = s & 1 ? rate : 0;
        c->rate[1] = s & 2 ? rate : 0;
        c->interrupts = s & 8;
    }
}

/* Instructions that the CPU may still run in this turn. */
static int64_t turn_left(CPUState *cs)
{
    return cpu_neg(cs)->icount_decr.u16.low + cs->icount_extra;
}

/* Brings the counters up to date. Exact between translation blocks, and in a block's last instruction. */
static Pmu *charge(CPUState *cs)
{
    Pmu *p = pmu_of(cs);
    int64_t n = p->retired + cs->icount_budget - turn_left(cs) - p->charged;

    if (n <= 0) {
        return p;
    }
    p->charged += n;
    for (int i = 0; i < GENERAL + FIXED; i++) {
        Counter *c = &p->counter[i];
        uint64_t parts = n * c->rate[p->user] + c->part;

        if (!c->rate[p->user]) {
            continue;
        }
        c->part = parts % PER;
        c->value += parts / PER;
        if (c->value >= WRAP) {
            c->value %= WRAP;
            p->status |= global_bit(i);
            p->pending |= c->interrupts;
        }
        if (i == SLOTS && p->global_control & GLOBAL_METRICS) {
            p->metrics = p->model->metrics;
        }
    }
    return p;
}

/* Instructions until the next interrupt, if the ring stays as it is. */
static int64_t until_overflow(Pmu *p)
{
    int64_t soonest = INT64_MAX;

    for (Counter *c = p->counter; c < p->counter + GENERAL + FIXED; c++) {
        if (c->interrupts && c->rate[p->user]) {
            soonest = MIN(soonest, (int64_t)DIV_ROUND_UP((WRAP - c->value) * PER - c->part, c->rate[p->user]));
        }
    }
    return soonest;
}

/* Ends the turn early if an interrupt falls within it, so that vpmu_budget can see to it. */
static void replan(CPUState *cs, Pmu *p)
{
    if (p->pending || until_overflow(p) < turn_left(cs)) {
        cpu_exit(cs);
    }
}

static void interrupt(CPUState *cs, Pmu *p)
{
    uint32_t *lvt = &APIC_COMMON(X86_CPU(cs)->apic_state)->lvt[APIC_LVT_PERFORM];

    p->pending = false;
    if (*lvt & APIC_LVT_MASKED || (*lvt >> 8 & 7) != APIC_DM_NMI) {
        return;
    }
    if (!p->model->amd) {
        *lvt |= APIC_LVT_MASKED; /* until the handler unmasks it */
    }
    qemu_mutex_lock_iothread();
    cpu_interrupt(cs, CPU_INTERRUPT_NMI);
    qemu_mutex_unlock_iothread();
}

void vpmu_retire(CPUState *cs, int64_t instructions)
{
    pmus[cs->cpu_index].retired += instructions;
}

/* Called before each turn of a CPU: the number of instructions that it may run. */
int64_t vpmu_budget(CPUState *cs, int64_t limit)
{
    Pmu *p = charge(cs);

    if (p->pending) {
        interrupt(cs, p);
    }
    if (CPU_NEXT(first_cpu)) {
        limit = MIN(limit, QUANTUM);
    }
    return MIN(limit, until_overflow(p));
}

void vpmu_ring(CPUState *cs)
{
    bool user = X86_CPU(cs)->env.hflags & HF_CPL_MASK;

    if (user != pmus[cs->cpu_index].user) {
        Pmu *p = charge(cs);

        p->user = user;
        replan(cs, p);
    }
}

static void select_phase(CPUState *cs, uint64_t gs_base)
{
    uint64_t phase = gs_base - PHASE_BASE < ARRAY_SIZE(phases) ? gs_base - PHASE_BASE : 0;

    if (phase != pmus[cs->cpu_index].phase) {
        Pmu *p = charge(cs);

        p->phase = phase;
        program(p);
        replan(cs, p);
    }
}

/* Linux clears a GS base by loading the selector, and sets any other through an MSR. */
void vpmu_load_segment(CPUX86State *env, int segment);
void vpmu_load_segment(CPUX86State *env, int segment)
{
    if (segment == R_GS) {
        select_phase(env_cpu(env), 0);
    }
}

void vpmu_cpuid(CPUState *cs, uint32_t leaf, uint32_t sub, uint32_t *a, uint32_t *b, uint32_t *c, uint32_t *d)
{
    Pmu *p = pmu_of(cs);
    bool amd = p->model->amd, hybrid = p->package->atom;
    const Model *common = hybrid ? p->package->atom : p->model; /* what all cores have */

    if ((leaf > 0xd && leaf <= 0x1a) || (leaf > 0x80000008 && leaf <= 0x80000022)) {
        *a = *b = *c = *d = 0;
    }
    switch (leaf) {
    case 0:
        *a = amd ? *a : 0x1a;
        break;
    case 1:
        *c &= ~CPUID_EXT_HYPERVISOR; /* so that the kernel takes its bare-metal paths */
        *c |= amd ? 0 : CPUID_EXT_PDCM;
        break;
    case 7:
        *d |= hybrid && sub == 0 ? 1 << 15 : 0;
        break;
    case 0xa:
        if (!amd) {
            *a = common->version | common->general << 8 | 48 << 16 | (common->fixed > 3 ? 8 : 7) << 24;
            *b = 0;
            *c = common->version >= 5 ? (1 << common->fixed) - 1 : 0;
            *d = common->fixed | 48 << 5 | (common->version >= 5) << 15; /* AnyThread is gone */
        }
        break;
    case 0x1a:
        *a = !hybrid ? 0 : p->model == p->package ? 0x40000001 : 0x20000001;
        break;
    case 0x4000f000:
        *a = accesses;
        break;
    case 0x80000000:
        *a = amd ? 0x80000022 : 0x80000008;
        break;
    case 0x80000001:
        *c |= amd ? 1 << 23 : 0; /* PerfCtrCore */
        break;
    case 0x80000007:
        *d |= 1 << 8 | (amd ? 1 << 14 : 0); /* invariant TSC, RAPL */
        break;
    case 0x80000022:
        *a = amd; /* PerfMonV2 */
        *b = amd ? p->model->general : 0;
        break;
    }
}

/* The plain register at an MSR's address, or NULL. */
static uint64_t *register_at(Pmu *p, uint32_t msr, bool *is_counter)
{
    const Model *m = p->model;

    *is_counter = true;
    if (m->amd) {
        if (msr - 0xc0010200 < 2 * m->general) {
            *is_counter = msr & 1;
            return msr & 1 ? &p->counter[(msr & 15) / 2].value : &p->select[(msr & 15) / 2];
        }
        if (msr - 0xc0010000 < 8) { /* the first four, at their old addresses */
            *is_counter = msr & 4;
            return msr & 4 ? &p->counter[msr & 3].value : &p->select[msr & 3];
        }
        *is_counter = false;
        return msr == 0xc0000300 ? &p->status : msr == 0xc0000301 ? &p->global_control : NULL;
    }
    if (msr - 0xc1 < m->general || msr - 0x4c1 < m->general) {
        return &p->counter[(msr & 15) - 1].value;
    }
    if (msr - 0x309 < m->fixed) {
        return &p->counter[GENERAL + msr - 0x309].value;
    }
    *is_counter = false;
    if (msr - 0x186 < m->general) {
        return &p->select[msr - 0x186];
    }
    switch (msr) {
    case 0x1a6 ... 0x1a7:
        return &p->offcore[msr - 0x1a6];
    case 0x329:
        return m->metrics ? &p->metrics : NULL;
    case 0x38d:
        return &p->fixed_control;
    case 0x38e:
        return &p->status;
    case 0x38f:
        return &p->global_control;
    }
    return NULL;
}

/* A counter that this core type lacks faults, as on hardware; QEMU would ignore it. */
static void check_exists(CPUState *cs, Pmu *p, uint32_t msr, uintptr_t ra)
{
    if (!p->model->amd && (msr - 0xc1 < GENERAL || msr - 0x4c1 < GENERAL || msr - 0x186 < GENERAL ||
                           msr - 0x309 < FIXED || msr == 0x329)) {
        raise_exception_ra(&X86_CPU(cs)->env, EXCP0D_GPF, ra);
    }
}

/* RAPL's 32 bits of energy, at a steady power, in units of 2^-unit J. */
static uint32_t energy(CPUState *cs, unsigned watts, unsigned unit)
{
    cs->can_do_io = 1; /* rdmsr ends its block, so the clock is exact */
    return muldiv64(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), watts << unit, NANOSECONDS_PER_SECOND);
}

static void answer(CPUX86State *env, uint64_t value)
{
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
}

bool vpmu_rdmsr(CPUState *cs, uintptr_t ra)
{
    CPUX86State *env = &X86_CPU(cs)->env;
    uint32_t msr = env->regs[R_ECX];
    Pmu *p = charge(cs);
    const Model *m = p->model;
    bool is_counter;
    uint64_t *reg = register_at(p, msr, &is_counter);

    accesses += reg != NULL;
    if (reg) {
        answer(env, *reg);
    } else if (msr == (m->amd ? 0xc0010299 : 0x606)) {
        answer(env, 0xa0e03);
    } else if (msr == (m->amd ? 0xc001029b : 0x611)) {
        answer(env, energy(cs, 50, 14));
    } else if (msr == 0x639 && m->core_energy) {
        answer(env, energy(cs, 30, 14));
    } else if (msr == 0x619 && m->dram_unit) {
        answer(env, energy(cs, 8, m->dram_unit));
    } else if (msr == 0x345 && !m->amd) {
        answer(env, 1 << 13 | (m->metrics ? 1 << 15 : 0)); /* full-width writes, PERF_METRICS */
    } else {
        check_exists(cs, p, msr, ra);
        return false;
    }
    replan(cs, p);
    return true;
}

bool vpmu_wrmsr(CPUState *cs, uintptr_t ra)
{
    CPUX86State *env = &X86_CPU(cs)->env;
    uint32_t msr = env->regs[R_ECX];
    uint64_t value = (uint32_t)env->regs[R_EAX] | (uint64_t)env->regs[R_EDX] << 32;
    Pmu *p = charge(cs);
    bool is_counter;
    uint64_t *reg = register_at(p, msr, &is_counter);

    accesses += reg != NULL;
    if (msr == MSR_KERNELGSBASE) { /* the user's base, while the kernel runs */
        select_phase(cs, value);
    }
    if (msr == (p->model->amd ? 0xc0000302 : 0x390)) {
        p->status &= ~value;
    } else if (!reg) {
        check_exists(cs, p, msr, ra);
        return false;
    } else if (is_counter) {
        *reg = (msr - 0xc1 < GENERAL ? (int32_t)value : value) % WRAP; /* the old alias has 32 bits */
    } else if (reg != &p->status) {
        *reg = value;
        program(p);
    }
    replan(cs, p);
    return true;
}

void vpmu_rdpmc(CPUState *cs, uintptr_t ra)
{
    CPUX86State *env = &X86_CPU(cs)->env;
    uint32_t index = env->regs[R_ECX];
    Pmu *p = charge(cs);

    accesses++;
    if (index < p->model->general) {
        answer(env, p->counter[index].value);
    } else if (index - (1 << 30) < p->model->fixed) {
        answer(env, p->counter[GENERAL + (index & 3)].value);
    } else if (index == 1 << 29 && p->model->metrics) {
        answer(env, p->metrics);
    } else {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    replan(cs, p);
}
