// From C++: threads share one asset, and each has its own last error.
#include <array>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

int main() {
    for (int round = 0; round < 20; round++) {
        gg_asset* asset;
        OK(gg_open_file("samples/arm.glb", nullptr, &asset));
        std::array<const gg_node*, 4> elbows{};
        std::vector<std::thread> threads;
        for (size_t n = 0; n < elbows.size(); n++) {
            threads.emplace_back([&, n] {
                const gg_mesh* mesh;
                FAILS(GG_ERROR_NOT_FOUND, gg_get_mesh(asset, 100 + n, &mesh));
                OK(gg_get_node(asset, 2, &elbows[n]));

                const gg_accessor* accessor;
                OK(gg_get_attribute(asset, 0, 0, GG_NONE, "POSITION", &accessor));
                std::vector<std::array<float, 3>> positions(accessor->count);
                OK(gg_read(accessor, GG_F32, positions.data(), positions.size() * sizeof positions[0], 0));
                // The rings of 17 vertices are 1/16 apart.
                for (size_t i = 0; i < positions.size(); i++) CHECK(positions[i][1] == float(i / 17) / 16);
                CHECK(strstr(gg_last_error()->message, std::to_string(100 + n).c_str()));
            });
        }
        for (auto& thread : threads) thread.join();
        for (auto elbow : elbows) CHECK(elbow == elbows[0] && std::string(elbow->name) == "elbow");
        CHECK(gg_last_error()->code == GG_OK);
        gg_free(asset);
    }
}
