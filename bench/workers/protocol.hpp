// A C++ worker's side of the protocol, which bench/measure.py states.
#pragma once
#include <malloc.h>

#include <chrono>
#include <cinttypes>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

inline void require(bool condition, const char* otherwise) {
    if (!condition) throw std::runtime_error(otherwise);
}

// What a decoder produced, reduced as streams.rs reduces it.
struct Description {
    uint64_t checksum = 0;
    size_t bytes = 0;

    // One stream of 32-bit values, and how many times primitives use it.
    void add(std::span<const uint32_t> words, uint64_t uses) {
        bytes += words.size_bytes();
        for (size_t i = 0; i < words.size(); i++) checksum += uses * words[i] * (i + 1);
    }
};

inline size_t peak_bytes() {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") continue;
    size_t kilobytes = 0;
    status >> kilobytes;
    return kilobytes * 1024;
}

// Times `decode` on fresh memory. Describing the first output and freeing any are not timed.
void measure(const char* path, size_t runs, double seconds, auto decode, auto describe) {
    using Clock = std::chrono::steady_clock;
    constexpr size_t max_runs = 1001;
    std::vector<double> times;
    double total = 0;
    size_t peak = 0;
    Description description;
    while (times.size() < runs || (total < seconds && times.size() < max_runs)) {
        malloc_trim(64 << 10);  // As in the Rust worker.
        auto start = Clock::now();
        auto output = decode(path);
        double elapsed = std::chrono::duration<double>(Clock::now() - start).count();
        if (times.empty()) {
            peak = peak_bytes();
            description = describe(output);
        }
        times.push_back(elapsed * 1e3);
        total += elapsed;
    }
    printf(R"({"peak_bytes":%zu,"result":{"checksum":"%016)" PRIx64 R"(","output_bytes":%zu},"ms":)",
           peak, description.checksum, description.bytes);
    for (size_t i = 0; i < times.size(); i++) printf("%c%.6f", i ? ',' : '[', times[i]);
    puts("]}");
}

// Answers each path on standard input. An error's text must have no control characters.
void serve(auto decode, auto describe) {
    const char *runs = getenv("BENCH_RUNS"), *seconds = getenv("BENCH_SECONDS");
    require(runs && seconds, "this program is started by bench/run");
    for (std::string path; std::getline(std::cin, path); fflush(stdout)) {
        try {
            measure(path.c_str(), std::stoul(runs), std::stod(seconds), decode, describe);
        } catch (const std::exception& error) {
            std::cout << R"({"error":)" << std::quoted(error.what()) << "}\n";
        }
    }
}
