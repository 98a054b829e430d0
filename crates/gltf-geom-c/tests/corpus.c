// What corpus.py compares: `corpus FILE [ANIMATION TIME]...`, where an animation may be "rest".
// It prints lines of JSON, and after each list's line, its bytes. A refusal has exit status 1.
#include "check.h"

static gg_asset *asset;
static gg_geometry *geometry;

static void or_refuse(gg_status status) {
    if (status == GG_OK) return;
    CHECK(status != GG_ERROR_INTERNAL);
    fprintf(stderr, "%s\n", gg_last_error()->message);
    gg_free(geometry), gg_free(asset);
    exit(1);
}

static void print_list(const char *name, size_t target, const void *values, size_t count) {
    printf("{\"name\":\"%s\",\"target\":%d,\"bytes\":%zu}\n", name, target == GG_NONE ? -1 : (int)target, 4 * count);
    fwrite(values, 4, count, stdout);
}

// The accessor must give what decoding did, into memory of exactly the size that it needs.
static void read_again(const gg_decoded_primitive *primitive, const gg_stream *stream) {
    const gg_accessor *accessor;
    OK(gg_get_attribute(asset, primitive->mesh, primitive->primitive, stream->target, stream->name, &accessor));
    CHECK(accessor->count == stream->count && accessor->components == stream->components);
    size_t element = 4 * stream->components, stride = element + 4;
    size_t size = stream->count ? stream->count * stride - 4 : 0;
    char *values = malloc(size);
    OK(gg_read(accessor, GG_F32, values, size, stride));
    for (size_t i = 0; i < stream->count; i++)
        CHECK(!memcmp(values + i * stride, stream->values + i * stream->components, element));
    free(values);
}

static void print_primitive(const gg_decoded_primitive *primitive) {
    printf("{\"mesh\":%zu,\"primitive\":%zu,\"mode\":%d,\"vertices\":%zu}\n", primitive->mesh, primitive->primitive,
           (int)primitive->mode, primitive->vertex_count);
    if (primitive->indices) print_list("indices", GG_NONE, primitive->indices, primitive->index_count);
    for (const gg_stream *stream = primitive->streams; stream < primitive->streams + primitive->stream_count; stream++) {
        print_list(stream->name, stream->target, stream->values, stream->count * stream->components);
        read_again(primitive, stream);
    }
}

static void print_world(const gg_pose *pose) {
    gg_world *world;
    or_refuse(gg_flatten(asset, pose, NULL, &world));
    float low[] = {INFINITY, INFINITY, INFINITY}, high[] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 3 * world->triangle_count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            float value = world->positions[3 * (size_t)world->triangles[i] + axis];
            low[axis] = fminf(low[axis], value), high[axis] = fmaxf(high[axis], value);
        }
    }
    printf("{\"triangles\":%zu,\"bounds\":\"%a %a %a %a %a %a\"}\n", world->triangle_count, low[0], low[1], low[2],
           high[0], high[1], high[2]);
    gg_free(world);
}

// An item may be malformed, but getting it must be safe.
#define GET_ALL(kind, type, function) do { \
        size_t count; \
        const type *item; \
        gg_count(asset, kind, &count); \
        for (size_t i = 0; i < count; i++) CHECK(function(asset, i, &item) != GG_ERROR_INTERNAL); \
    } while (0)

int main(int argc, char **argv) {
    or_refuse(gg_open_file(argv[1], NULL, &asset));
    GET_ALL(GG_ACCESSORS, gg_accessor, gg_get_accessor);
    GET_ALL(GG_ANIMATIONS, gg_animation, gg_get_animation);
    GET_ALL(GG_CAMERAS, gg_camera, gg_get_camera);
    GET_ALL(GG_IMAGES, gg_image, gg_get_image);
    GET_ALL(GG_LIGHTS, gg_light, gg_get_light);
    GET_ALL(GG_MATERIALS, gg_material, gg_get_material);
    GET_ALL(GG_MESHES, gg_mesh, gg_get_mesh);
    GET_ALL(GG_NODES, gg_node, gg_get_node);
    GET_ALL(GG_SCENES, gg_scene, gg_get_scene);
    GET_ALL(GG_SKINS, gg_skin, gg_get_skin);
    GET_ALL(GG_TEXTURES, gg_texture, gg_get_texture);

    or_refuse(gg_decode(asset, NULL, &geometry));
    for (size_t i = 0; i < geometry->primitive_count; i++) print_primitive(&geometry->primitives[i]);
    for (int i = 2; i + 1 < argc; i += 2) {
        size_t animation = strtoul(argv[i], NULL, 10);
        print_world(&(gg_pose){.animation = strcmp(argv[i], "rest") ? &animation : NULL, .time = atof(argv[i + 1])});
    }
    gg_free(geometry), gg_free(asset);
    return 0;
}
