"""The files by which machines describe themselves, as parts for the `tree` fixture."""

PMUS = "sys/bus/event_source/devices"
X86_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18",
              "inv": "config:23", "cmask": "config:24-31", "ldlat": "config1:0-15"}
P_CORE_EVENTS = {"slots": "event=0x00,umask=0x4", "topdown-retiring": "event=0x00,umask=0x80",
                 "topdown-bad-spec": "event=0x00,umask=0x81",
                 "topdown-fe-bound": "event=0x00,umask=0x82",
                 "topdown-be-bound": "event=0x00,umask=0x83"}
E_CORE_EVENTS = {"topdown-retiring": "event=0xc2", "topdown-bad-spec": "event=0x73",
                 "topdown-fe-bound": "event=0x71", "topdown-be-bound": "event=0x74"}


def pmu(name, number, formats=X86_FORMAT, events=None, **files):
    return {f"{PMUS}/{name}/{path}": content for path, content in {
        "type": number, **files,
        **{f"format/{term}": bits for term, bits in formats.items()},
        **{f"events/{event}": terms for event, terms in (events or {}).items()}}.items()}


def x86(vendor, family, model, smt=False, hypervisor=False):
    return {"proc/cpuinfo": f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\n"
                            f"model\t\t: {model}\nmodel name\t: Test CPU\n"
                            f"flags\t\t: fpu{' hypervisor' * hypervisor} tsc\n",
            "sys/devices/system/cpu/smt/active": int(smt)}


def arm(part, revision=0):
    return {"proc/cpuinfo": "processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
                            f"CPU variant\t: 0x0\nCPU part\t: {part:#x}\n"
                            f"CPU revision\t: {revision}\n"}


def dmi(vendor="", product="", tag=""):
    return {"sys/class/dmi/id/sys_vendor": vendor, "sys/class/dmi/id/product_name": product,
            "sys/class/dmi/id/chassis_asset_tag": tag}


def sockets(*cpu_lists):
    files = {}
    for socket, cpus in enumerate(cpu_lists):
        for cpu in cpus:
            folder = f"sys/devices/system/cpu/cpu{cpu}/topology"
            files[f"{folder}/physical_package_id"] = socket
            files[f"{folder}/core_siblings_list"] = ",".join(map(str, cpus))
    return files


def permissions(paranoid, capabilities=0, seccomp=0):
    return {"proc/sys/kernel/perf_event_paranoid": paranoid,
            "proc/self/status": f"CapEff:\t{capabilities:016x}\nSeccomp:\t{seccomp}"}


ALDER_LAKE = {**x86("GenuineIntel", 6, 0x97), **pmu("cpu_core", 4, events=P_CORE_EVENTS, cpus="0"),
              **pmu("cpu_atom", 10, events=E_CORE_EVENTS, cpus="1")}
BIG_LITTLE = {**arm(0xd03), **pmu("armv8_cortex_a53", 8, {}, cpus="0"),
              **pmu("armv8_cortex_a72", 9, {}, cpus="1")}
RAPL = pmu("power", 20, {"event": "config:0-7"}, cpumask="1", events={
    "energy-pkg": "event=0x02", "energy-pkg.unit": "Joules",
    "energy-pkg.scale": "2.3283064365386962890625e-10"})
