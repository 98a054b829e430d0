// cgltf's side of the decode job: `cgltf read|map`. bench/measure.py states the protocol.
// It does not validate, and decodes a shared accessor once. With WITH_DRACO it reads Draco
// streams through Google's decoder, each once.
#define CGLTF_IMPLEMENTATION
#include <cgltf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "protocol.hpp"

#ifdef WITH_DRACO
#include <draco/compression/decode.h>

#include <algorithm>
#include <cstring>
#include <map>
#endif

namespace {

// One accessor's 32-bit values, and how many times primitives use them.
struct Output {
    std::unique_ptr<uint32_t[]> words;
    size_t length = 0;
    uint64_t uses = 0;
};

// File callbacks that map the model and its external buffers instead of reading them.
cgltf_result map_file(const cgltf_memory_options*, const cgltf_file_options* options,
                      const char* path, cgltf_size* size, void** data) {
    int file = open(path, O_RDONLY);
    if (file < 0) return cgltf_result_file_not_found;
    struct stat status {};
    fstat(file, &status);
    size_t length = status.st_size;
    void* map = length < *size ? MAP_FAILED : mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (map == MAP_FAILED) return cgltf_result_io_error;
    static_cast<std::vector<std::span<char>>*>(options->user_data)
        ->emplace_back(static_cast<char*>(map), length);
    if (*size == 0) *size = length;
    *data = map;
    return cgltf_result_success;
}

// Holds the maps until the model is closed.
struct Maps {
    std::vector<std::span<char>> all;
    ~Maps() {
        for (auto map : all) munmap(map.data(), map.size());
    }
};

#ifdef WITH_DRACO
constexpr std::string_view readable_compression = "KHR_draco_mesh_compression";

// Keeps a stream's mesh until the last primitive that uses it has been unpacked.
class DracoStreams {
public:
    explicit DracoStreams(const cgltf_data& data) : data(data) {
        for (auto& mesh : std::span(data.meshes, data.meshes_count))
            for (auto& primitive : std::span(mesh.primitives, mesh.primitives_count))
                if (primitive.has_draco_mesh_compression)
                    streams[primitive.draco_mesh_compression.buffer_view].users++;
    }

    // Fills the outputs of the accessors that the primitive's stream supplies.
    void unpack(const cgltf_primitive& primitive, std::vector<Output>& outputs) {
        const auto& extension = primitive.draco_mesh_compression;
        auto& [mesh, users] = streams[extension.buffer_view];
        if (!mesh) mesh = decode(*extension.buffer_view);
        auto allocate = [&](const cgltf_accessor* accessor, size_t length) -> uint32_t* {
            Output& output = outputs[accessor - data.accessors];
            if (output.words) return nullptr;
            output.length = length;
            output.words = std::make_unique_for_overwrite<uint32_t[]>(length);
            return output.words.get();
        };
        std::span attributes(primitive.attributes, primitive.attributes_count);
        for (auto& id : std::span(extension.attributes, extension.attributes_count)) {
            auto attribute = std::ranges::find_if(attributes, [&](auto& a) { return !strcmp(a.name, id.name); });
            if (attribute == attributes.end()) continue;
            // cgltf takes the stream's ids for the numbers of accessors.
            int number = mesh->GetAttributeIdByUniqueId(id.data - data.accessors);
            require(number >= 0, "the stream lacks an attribute");
            draco::PointAttribute& values = *mesh->attribute(number);
            values.set_normalized(attribute->data->normalized);
            size_t width = values.num_components();
            auto out = reinterpret_cast<float*>(allocate(attribute->data, mesh->num_points() * width));
            for (draco::PointIndex point(0); out && point < mesh->num_points(); ++point, out += width) {
                if (values.data_type() == draco::DT_FLOAT32) values.GetMappedValue(point, out);
                else values.ConvertValue(values.mapped_index(point), out);
            }
        }
        size_t corners = 3 * size_t{mesh->num_faces()};
        if (uint32_t* out = primitive.indices && corners ? allocate(primitive.indices, corners) : nullptr)
            memcpy(out, &mesh->face(draco::FaceIndex(0)), corners * sizeof *out);
        if (--users == 0) mesh.reset();
    }

private:
    static std::unique_ptr<draco::Mesh> decode(const cgltf_buffer_view& view) {
        draco::DecoderBuffer bytes;
        bytes.Init(reinterpret_cast<const char*>(cgltf_buffer_view_data(&view)), view.size);
        auto result = draco::Decoder().DecodeMeshFromBuffer(&bytes);
        require(result.ok(), "decoding Draco failed");
        return std::move(result).value();
    }

    struct Stream {
        std::unique_ptr<draco::Mesh> mesh;
        size_t users = 0;
    };
    const cgltf_data& data;
    std::map<const cgltf_buffer_view*, Stream> streams;
};
#else
constexpr std::string_view readable_compression;
#endif

std::vector<Output> decode(const char* path, bool map) {
    Maps maps;
    cgltf_options options{};
    if (map) options.file = {map_file, [](auto...) {}, &maps.all};
    cgltf_data* data = nullptr;
    require(cgltf_parse_file(&options, path, &data) == cgltf_result_success, "parsing failed");
    std::unique_ptr<cgltf_data, decltype(&cgltf_free)> owner(data, cgltf_free);
    // Reading an uncompressed fallback would be a different job, with different values.
    for (std::string_view name : std::span(data->extensions_used, data->extensions_used_count))
        require(!name.ends_with("_compression") || name == readable_compression, "no decoder for its compression");
    require(cgltf_load_buffers(&options, data, path) == cgltf_result_success, "loading buffers failed");

    std::vector<Output> outputs(data->accessors_count);
    auto add = [&](const cgltf_accessor* accessor, bool indices) {
        Output& output = outputs[accessor - data->accessors];
        if (output.uses++ || output.words) return;
        output.length = accessor->count * cgltf_num_components(accessor->type);
        output.words = std::make_unique_for_overwrite<uint32_t[]>(output.length);
        uint32_t* words = output.words.get();
        size_t written =
            indices ? cgltf_accessor_unpack_indices(accessor, words, sizeof *words, output.length)
                    : cgltf_accessor_unpack_floats(accessor, reinterpret_cast<float*>(words), output.length);
        require(written == output.length, "unpacking failed");
    };
    auto add_attributes = [&](const auto& holder) {
        for (auto& attribute : std::span(holder.attributes, holder.attributes_count))
            add(attribute.data, false);
    };
#ifdef WITH_DRACO
    DracoStreams streams(*data);
#endif
    for (auto& mesh : std::span(data->meshes, data->meshes_count)) {
        for (auto& primitive : std::span(mesh.primitives, mesh.primitives_count)) {
#ifdef WITH_DRACO
            if (primitive.has_draco_mesh_compression) streams.unpack(primitive, outputs);
#endif
            add_attributes(primitive);
            for (auto& target : std::span(primitive.targets, primitive.targets_count))
                add_attributes(target);
            if (primitive.indices) add(primitive.indices, true);
        }
    }
    return outputs;
}

Description describe(const std::vector<Output>& outputs) {
    Description description;
    for (const Output& output : outputs) description.add({output.words.get(), output.length}, output.uses);
    return description;
}

}  // namespace

int main(int argc, char** argv) {
    require(argc == 2, "this program is started by bench/run");
    bool map = std::string_view(argv[1]) == "map";
    serve([&](const char* path) { return decode(path, map); }, describe);
}
