// The decode job through our C library: `c THREADS`.
#include <gltf_geom.h>

#include <map>
#include <memory>

#include "protocol.hpp"

namespace {

template <class T> using Owned = std::unique_ptr<T, decltype(&gg_free)>;

void succeed(gg_status status) {
    if (status != GG_OK) throw std::runtime_error(gg_last_error()->message);
}

Owned<gg_geometry> decode(const char* path, const gg_options& options) {
    gg_asset* opened;
    succeed(gg_open_file(path, &options, &opened));
    Owned<gg_asset> asset(opened, gg_free);
    gg_geometry* geometry;
    succeed(gg_decode(asset.get(), nullptr, &geometry));
    return {geometry, gg_free};
}

Description describe(const Owned<gg_geometry>& geometry) {
    std::map<std::pair<const void*, size_t>, uint64_t> uses;
    for (auto& primitive : std::span(geometry->primitives, geometry->primitive_count)) {
        uses[{primitive.indices, primitive.index_count}]++;
        for (auto& stream : std::span(primitive.streams, primitive.stream_count))
            uses[{stream.values, stream.count * stream.components}]++;
    }
    Description description;
    for (auto& [stream, count] : uses)
        description.add({static_cast<const uint32_t*>(stream.first), stream.second}, count);
    return description;
}

}  // namespace

int main(int argc, char** argv) {
    require(argc == 2, "this program is started by bench/run");
    gg_options options{};
    options.threads = std::stoul(argv[1]);
    serve([&](const char* path) { return decode(path, options); }, describe);
}
