// The whole API, from C: `api SCRATCH_FOLDER`, in the repository's root. The expected values are
// those of scene.gltf, and of the formulas in scripts/make_sample.py.
#include "check.h"

#define PI 3.14159265358979323846
enum { ROW = 17, VERTICES = 33 * ROW, CORNERS = 32 * 16 * 6 };
static const double STEP = 1.4 / 16383;

// The buffer of scene.gltf.
static const struct {
    float positions[4][3], offsets[4][3], translations[2][3], times[2];
    uint16_t indices[4];
} DATA = {
    {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}},
    {{0, 0, 4}, {0, 0, 4}, {0, 0, 4}, {0, 0, 4}},
    {{0, 0, 0}, {10, 0, 0}},
    {0, 1},
    {0, 1, 2, 3},
};

// Bytes that are served by callbacks.
typedef struct {
    const void *data;
    size_t size;
    int error, closed;
} store;

static int read_store(void *user, uint64_t offset, void *out, size_t size) {
    store *from = user;
    CHECK(offset + size <= from->size && !from->closed);
    memcpy(out, (const char *)from->data + offset, size);
    return from->error;
}

static void close_store(void *user) { ((store *)user)->closed++; }

static gg_source source_of(store *from) {
    return (gg_source){.size = from->size, .read = read_store, .close = close_store, .user = from};
}

static int resolve(void *user, const char *uri, gg_source *out) {
    if (strcmp(uri, "scene data.bin")) return 404;
    *out = source_of(user);
    return 0;
}

static gg_asset *open_scene(store *buffer) {
    *buffer = (store){.data = &DATA, .size = sizeof DATA};
    gg_asset *asset;
    OK(gg_open_file("crates/gltf-geom-c/tests/scene.gltf", &(gg_options){.resolve = resolve, .user = buffer}, &asset));
    return asset;
}

static gg_asset *open_file(const char *path) {
    gg_asset *asset;
    OK(gg_open_file(path, NULL, &asset));
    return asset;
}

#define DOCUMENT(members) "{\"asset\":{\"version\":\"2.0\"}," members "}"

static gg_asset *open_text(const char *text, const gg_options *options) {
    gg_asset *asset;
    OK(gg_open_memory(text, strlen(text), options, &asset));
    return asset;
}

// The torus's normal and position at a vertex, along an axis.
static double torus(size_t vertex, int axis, bool is_normal) {
    double around = 2 * PI * (double)(vertex / ROW) / 32, across = 2 * PI * (double)(vertex % ROW) / 16;
    double outward[] = {-cos(around), 0, sin(around)};
    double normal = outward[axis] * cos(across) + (axis == 1) * sin(across);
    return is_normal ? normal : outward[axis] + 0.4 * normal;
}

static uint32_t corner(size_t position) {
    static const size_t offsets[] = {0, ROW, 1, 1, ROW, ROW + 1};
    size_t quad = position / 6;
    return (uint32_t)(quad / 16 * ROW + quad % 16 + offsets[position % 6]);
}

static void check_torus(const gg_asset *asset, double tolerance) {
    gg_world *world;
    OK(gg_flatten(asset, NULL, &(gg_flatten_options){.normals = GG_IF_PRESENT}, &world));
    CHECK(world->vertex_count == VERTICES && world->triangle_count * 3 == CORNERS && !world->uvs);
    for (size_t i = 0; i < 3 * VERTICES; i++) {
        NEAR(world->positions[i], torus(i / 3, i % 3, false), tolerance);
        NEAR(world->normals[i], torus(i / 3, i % 3, true), 0.01);
    }
    for (size_t i = 0; i < CORNERS; i++) CHECK(world->triangles[i] == corner(i));
    gg_free(world);
}

static void memory_and_callbacks_open_as_files_do(void) {
    static char bytes[1 << 16];
    FILE *file = fopen("samples/torus.glb", "rb");
    store model = {.data = bytes, .size = fread(bytes, 1, sizeof bytes, file)};
    fclose(file);

    gg_asset *assets[4] = {open_file("samples/torus.glb")}, *asset;
    gg_source source = source_of(&model);
    OK(gg_open_memory(bytes, model.size, NULL, &assets[1]));
    OK(gg_open_source(&source, &(gg_options){.threads = 1}, &assets[2]));
    OK(gg_open_source(&(gg_source){.size = model.size, .data = bytes}, NULL, &assets[3]));
    for (int i = 0; i < 4; i++) {
        check_torus(assets[i], STEP);
        gg_free(assets[i]);
    }
    CHECK(model.closed == 1);

    model.closed = 0, model.error = 77;
    FAILS(GG_ERROR_IO, gg_open_source(&source, NULL, &asset));
    CHECK(!asset && model.closed == 1 && strstr(gg_last_error()->message, "77"));
    FAILS(GG_ERROR_ARGUMENT, gg_open_source(&source, NULL, NULL));
    source.read = NULL;
    FAILS(GG_ERROR_ARGUMENT, gg_open_source(&source, NULL, &asset));
    CHECK(model.closed == 3);

    // Every truncation is refused, at once or when the data is read.
    for (size_t size = 0; size < model.size - 4; size += 97) {
        gg_geometry *geometry;
        if (gg_open_memory(bytes, size, NULL, &asset) == GG_OK) CHECK(gg_decode(asset, NULL, &geometry) != GG_OK);
        gg_free(asset);
    }
}

static void accessors_read_into_packed_and_strided_memory(void) {
    gg_asset *asset = open_file("samples/torus.glb");
    const gg_accessor *normals, *absent, *indices;
    OK(gg_get_attribute(asset, 0, 0, GG_NONE, "NORMAL", &normals));
    OK(gg_get_attribute(asset, 0, 0, GG_NONE, "TANGENT", &absent));
    OK(gg_get_index_accessor(asset, 0, 0, &indices));
    CHECK(!absent && normals->index == 1 && normals->count == VERTICES && normals->components == 3);
    CHECK(normals->columns == 1 && normals->stored == GG_I8 && normals->is_normalized && indices->stored == GG_U16);

    static int8_t stored[VERTICES][3];
    static int16_t wider[VERTICES][3];
    static int32_t widest[VERTICES][3];
    static float floats[VERTICES][4], some[2][3];
    for (size_t i = 0; i < VERTICES; i++) floats[i][0] = 7;
    OK(gg_read(normals, GG_I8, stored, sizeof stored, 0));
    OK(gg_read(normals, GG_I16, wider, sizeof wider, 0));
    OK(gg_read(normals, GG_I32, widest, sizeof widest, 0));
    OK(gg_read(normals, GG_F32, &floats[0][1], sizeof floats - sizeof(float), sizeof floats[0]));
    for (size_t i = 0; i < VERTICES; i++) {
        CHECK(floats[i][0] == 7);
        for (int axis = 0; axis < 3; axis++) {
            NEAR(stored[i][axis], 127 * torus(i, axis, true), 0.5001);
            CHECK(wider[i][axis] == stored[i][axis] && widest[i][axis] == stored[i][axis]);
            CHECK(floats[i][axis + 1] == stored[i][axis] / 127.0f);
        }
    }
    gg_accessor copy = *normals;
    OK(gg_read_range(&copy, 20, 2, GG_F32, some, sizeof some, 0));
    CHECK(!memcmp(some[1], &floats[21][1], sizeof some[1]));
    OK(gg_read_range(normals, VERTICES, 0, GG_F32, NULL, 0, 0));

    static uint32_t corners[CORNERS];
    static uint16_t halves[CORNERS];
    OK(gg_read(indices, GG_U32, corners, sizeof corners, 0));
    OK(gg_read(indices, GG_U16, halves, sizeof halves, 0));
    for (size_t i = 0; i < CORNERS; i++) CHECK(corners[i] == corner(i) && halves[i] == corner(i));

    FAILS_AT(GG_ERROR_DOES_NOT_FIT, "/accessors/4", gg_read(indices, GG_U8, corners, sizeof corners, 0));
    FAILS(GG_ERROR_ARGUMENT, gg_read(normals, GG_I8, stored, sizeof stored - 1, 0));
    FAILS(GG_ERROR_ARGUMENT, gg_read(normals, GG_I8, stored, sizeof stored, 2));
    FAILS(GG_ERROR_ARGUMENT, gg_read(normals, GG_I8, stored, sizeof stored, SIZE_MAX));
    FAILS(GG_ERROR_ARGUMENT, gg_read(normals, GG_I8, stored, SIZE_MAX, 0));
    FAILS(GG_ERROR_ARGUMENT, gg_read(normals, GG_I8, NULL, sizeof stored, 0));
    FAILS(GG_ERROR_ARGUMENT, gg_read(normals, (gg_type)5, stored, sizeof stored, 0));
    CHECK(gg_read_range(normals, VERTICES, 1, GG_F32, some, sizeof some, 0) != GG_OK);
    CHECK(gg_read_range(normals, SIZE_MAX, 2, GG_F32, some, sizeof some, 0) != GG_OK);
    gg_free(asset);
}

static void the_document_has_its_scenes_and_nodes(const gg_asset *asset) {
    const struct { gg_kind kind; size_t count; } counts[] = {
        {GG_ACCESSORS, 5}, {GG_ANIMATIONS, 1}, {GG_CAMERAS, 2}, {GG_IMAGES, 2}, {GG_LIGHTS, 2},
        {GG_MATERIALS, 1}, {GG_MESHES, 1}, {GG_NODES, 3}, {GG_SAMPLERS, 1}, {GG_SCENES, 2},
        {GG_SKINS, 0}, {GG_TEXTURES, 2}, {GG_VARIANTS, 2},
    };
    size_t number;
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        OK(gg_count(asset, counts[i].kind, &number));
        CHECK(number == counts[i].count);
    }

    const gg_metadata *metadata;
    OK(gg_get_metadata(asset, &metadata));
    TEXT(metadata->version, "2.0");
    TEXT(metadata->generator, "a text editor");
    TEXT(metadata->json.extras, "{\"a\":1}");
    TEXT(metadata->extensions_used[2], "EXT_mesh_gpu_instancing");
    CHECK(!metadata->copyright && !metadata->extensions_used[3] && !metadata->extensions_required[0]);

    const gg_scene *scene;
    OK(gg_default_scene(asset, &number));
    OK(gg_get_scene(asset, number, &scene));
    TEXT(scene->name, "main");
    CHECK(number == 1 && scene->node_count == 1 && scene->nodes[0] == 0);

    const gg_node *root, *again, *child, *mirror;
    OK(gg_get_node(asset, 0, &root));
    OK(gg_get_node(asset, 0, &again));
    OK(gg_get_node(asset, 1, &child));
    OK(gg_get_node(asset, 2, &mirror));
    TEXT(root->name, "root\xef\xbf\xbd" "end");
    TEXT(root->json.extras, "[7]");
    TEXT(root->json.extensions, "{\"KHR_lights_punctual\":{\"light\":0}}");
    CHECK(root == again && root->parent == GG_NONE && root->child_count == 1 && root->children[0] == 1);
    CHECK(root->mesh == GG_NONE && root->skin == GG_NONE && root->camera == 1 && root->light == 0);
    CHECK(!root->has_matrix && root->is_visible && root->matrix[5] == 2 && root->matrix[14] == 3);
    CHECK(root->translation[1] == 2 && root->rotation[3] == 1 && root->scale[2] == 2 && !root->weights);
    CHECK(!child->name && child->parent == 0 && child->mesh == 0 && child->weight_count == 1 && child->weights[0] == 0.5);
    CHECK(mirror->has_matrix && mirror->matrix[0] == -1 && mirror->translation[2] == 6);

    float values[2][3];
    CHECK(child->instance_attribute_count == 1);
    TEXT(child->instance_attributes[0].name, "TRANSLATION");
    OK(gg_read(child->instance_attributes[0].accessor, GG_F32, values, sizeof values, 0));
    CHECK(!memcmp(values, DATA.translations, sizeof values));

    const gg_animation *animation;
    const gg_channel *channel;
    OK(gg_get_animation(asset, 0, &animation));
    OK(gg_get_channel(asset, 0, 0, &channel));
    TEXT(animation->name, "slide");
    TEXT(channel->path, "translation");
    TEXT(channel->pointer, "/nodes/0/translation");
    CHECK(animation->channel_count == 1 && channel->node == 0 && channel->interpolation == GG_STEP);
    OK(gg_read(channel->input, GG_F32, values, sizeof values, 0));
    CHECK(values[0][1] == 1 && channel->output->index == 3);

    const gg_camera *deep, *flat;
    OK(gg_get_camera(asset, 0, &deep));
    OK(gg_get_camera(asset, 1, &flat));
    CHECK(!deep->is_orthographic && deep->yfov == 0.75 && deep->znear == 0.5 && isinf(deep->zfar) && deep->aspect_ratio == 0);
    CHECK(flat->is_orthographic && flat->xmag == 1 && flat->ymag == 2 && flat->znear == 3 && flat->zfar == 4);

    const gg_light *lamp, *sun;
    OK(gg_get_light(asset, 0, &lamp));
    OK(gg_get_light(asset, 1, &sun));
    CHECK(lamp->kind == GG_SPOT && lamp->color[2] == 0.25 && lamp->intensity == 3 && lamp->range == 9);
    CHECK(lamp->inner_cone_angle == 0.25 && lamp->outer_cone_angle == 0.5);
    CHECK(sun->kind == GG_DIRECTIONAL && sun->color[0] == 1 && sun->intensity == 1 && isinf(sun->range));
}

static void the_document_has_its_meshes(const gg_asset *asset) {
    const gg_mesh *mesh;
    const gg_primitive *primitive;
    OK(gg_get_mesh(asset, 0, &mesh));
    OK(gg_get_primitive(asset, 0, 0, &primitive));
    TEXT(mesh->name, "square");
    TEXT(mesh->target_names[0], "lift");
    CHECK(mesh->primitive_count == 1 && mesh->target_count == 1 && mesh->weights[0] == 0.25);
    CHECK(primitive->mode == GG_TRIANGLE_STRIP && primitive->material == 0 && primitive->target_count == 1);
    CHECK(primitive->attribute_count == 3 && primitive->attributes[1].target == GG_NONE && primitive->attributes[2].target == 0);
    TEXT(primitive->attributes[1].name, "_ID");
    CHECK(primitive->variant_count == 1 && primitive->variants[0].variant == 1 && primitive->variants[0].material == 0);

    const gg_accessor *named, *positions, *offsets;
    const gg_bounds *bounds;
    OK(gg_get_accessor(asset, 0, &named));
    OK(gg_get_attribute(asset, 0, 0, GG_NONE, "POSITION", &positions));
    OK(gg_get_attribute(asset, 0, 0, 0, "POSITION", &offsets));
    OK(gg_get_bounds(asset, 0, 0, &bounds));
    TEXT(named->name, "corners");
    CHECK(positions->index == 0 && offsets->index == 1 && bounds->min[0] == 0 && bounds->max[1] == 1);

    gg_indices *indices;
    OK(gg_make_indices(asset, 0, 0, &indices));
    CHECK(indices->mode == GG_TRIANGLES && indices->count == 6);
    CHECK(!memcmp(indices->values, (uint32_t[]){0, 1, 2, 1, 3, 2}, 6 * sizeof(uint32_t)));
    gg_free(indices);

    gg_bytes *view, *json;
    OK(gg_read_view(asset, 1, &view));
    OK(gg_read_json(asset, &json));
    CHECK(view->size == 8 && !memcmp(view->data, DATA.indices, 8) && json->size > 1000 && json->data[0] == '{');
    gg_free(view), gg_free(json);
}

static void the_document_has_its_materials(const gg_asset *asset) {
    const gg_material *paint;
    OK(gg_get_material(asset, 0, &paint));
    TEXT(paint->name, "paint");
    CHECK(paint->base_color[1] == 0.25 && paint->metallic_factor == 0.125 && paint->roughness_factor == 0.75);
    CHECK(paint->alpha_mode == GG_MASK && paint->alpha_cutoff == 0.25 && paint->emissive_factor[1] == 0.5);
    CHECK(paint->is_double_sided && !paint->is_unlit && !paint->is_specular_glossiness);
    CHECK(!paint->base_color_texture && !paint->emissive_texture && paint->occlusion_texture->strength == 0.5);
    CHECK(paint->normal_texture->texture == 1 && paint->normal_texture->scale == 2);
    const gg_texture_ref *rough = paint->metallic_roughness_texture;
    CHECK(rough->uv_set == 1 && rough->uv_transform[0][0] == 2 && rough->uv_transform[1][1] == 3);
    CHECK(rough->uv_transform[2][0] == 5 && paint->normal_texture->uv_transform[1][1] == 1);

    const gg_property *property;
    OK(gg_get_property(asset, 0, "ior", &property));
    CHECK(property->count == 1 && property->values[0] == 1.5 && !property->texture);
    OK(gg_get_property(asset, 0, "sheen_color_factor", &property));
    CHECK(property->count == 3 && property->values[2] == 0.75);
    OK(gg_get_property(asset, 0, "sheen_color_texture", &property));
    CHECK(property->count == 0 && property->texture->texture == 1);
    FAILS(GG_ERROR_NOT_FOUND, gg_get_property(asset, 0, "gloss", &property));
    CHECK(strstr(gg_last_error()->message, "clearcoat_factor"));

    const gg_texture *plain, *modern;
    const gg_sampler *sampler;
    OK(gg_get_texture(asset, 0, &plain));
    OK(gg_get_texture(asset, 1, &modern));
    OK(gg_get_sampler(asset, plain->sampler, &sampler));
    TEXT(sampler->name, "sharp");
    CHECK(!memcmp(&plain->sampling, &(gg_sampling){9728, 9987, 10497, 33071}, sizeof(gg_sampling)));
    CHECK(!memcmp(&modern->sampling, &(gg_sampling){0, 0, 10497, 10497}, sizeof(gg_sampling)));
    CHECK(plain->image == 0 && plain->webp_image == GG_NONE && sampler->sampling.wrap_t == 33071);
    CHECK(modern->image == 1 && modern->webp_image == 1 && modern->basisu_image == GG_NONE && modern->sampler == GG_NONE);

    const gg_image *embedded, *external;
    gg_bytes *bytes;
    OK(gg_get_image(asset, 0, &embedded));
    OK(gg_get_image(asset, 1, &external));
    OK(gg_read_image(asset, 0, &bytes));
    TEXT(embedded->declared_media_type, "image/jpeg");
    TEXT(external->uri, "missing%20file.webp");
    TEXT(bytes->media_type, "image/png");
    CHECK(!embedded->uri && bytes->size == 8 && !memcmp(bytes->data, "\x89PNG\r\n\x1a\n", 8));
    gg_free(bytes);
    CHECK(gg_read_image(asset, 1, &bytes) == GG_ERROR_IO && !bytes && strstr(gg_last_error()->message, "404"));

    const gg_variant *variant;
    OK(gg_get_variant(asset, 1, &variant));
    TEXT(variant->name, "night");
}

static void decoding_gives_every_stream_or_a_selection(void) {
    store buffer;
    gg_asset *asset = open_scene(&buffer);
    gg_geometry *all, *some, *none;
    OK(gg_decode(asset, NULL, &all));
    OK(gg_decode(asset, &(gg_selection){.mesh = &(size_t){0}, .attributes = (const char *[]){"_ID", NULL}}, &some));
    FAILS(GG_ERROR_NOT_FOUND, gg_decode(asset, &(gg_selection){.mesh = &(size_t){1}}, &none));
    FAILS(GG_ERROR_NOT_FOUND, gg_decode(asset, &(gg_selection){.primitive = &(size_t){1}}, &none));
    gg_free(asset);
    CHECK(buffer.closed == 1);

    const gg_decoded_primitive *primitive = all->primitives;
    CHECK(all->primitive_count == 1 && primitive->mode == GG_TRIANGLE_STRIP && primitive->vertex_count == 4);
    CHECK(primitive->index_count == 4 && primitive->indices[3] == 3 && primitive->stream_count == 3);
    const gg_stream *offsets = &primitive->streams[2];
    TEXT(offsets->name, "POSITION");
    CHECK(offsets->target == 0 && offsets->count == 4 && offsets->components == 3);
    CHECK(!memcmp(offsets->values, DATA.offsets, sizeof DATA.offsets));
    CHECK(some->primitives->stream_count == 1 && some->primitives->streams->values[2] == 2);
    gg_free(all), gg_free(some);
}

static void scenes_are_placed_and_flattened(const gg_asset *asset) {
    gg_posed *posed;
    double matrix[16];
    OK(gg_pose_scene(asset, NULL, &posed));
    const gg_placement *second = &posed->placements[1];
    CHECK(posed->placement_count == 2 && second->node == 1 && second->instance == 1 && second->skin == GG_NONE);
    CHECK(second->matrix[12] == 1 + 2 * 10 && !second->is_mirrored && second->weights[0] == 0.5 && !second->joint_matrices);
    OK(gg_node_matrix(posed, 1, matrix));
    CHECK(matrix[0] == 2 && matrix[13] == 2);
    FAILS(GG_ERROR_NOT_FOUND, gg_node_matrix(posed, 2, matrix));
    FAILS(GG_ERROR_NOT_FOUND, gg_node_matrix(posed, GG_NONE, matrix));
    FAILS(GG_ERROR_ARGUMENT, gg_node_matrix(posed, 1, NULL));
    FAILS(GG_ERROR_NOT_FOUND, gg_set_pose(posed, &(gg_pose){.scene = &(size_t){2}}));
    CHECK(posed->placement_count == 0);
    OK(gg_set_pose(posed, &(gg_pose){.scene = &(size_t){0}}));
    CHECK(posed->placement_count == 1 && posed->placements->is_mirrored && posed->placements->weights[0] == 0.25);
    gg_free(posed);

    gg_world *world;
    gg_morph morph = {.mesh = 0, .weight_count = 1, .weights = &(double){1}};
    gg_pose pose = {.animation = &(size_t){0}, .time = 1, .morph_count = 1, .morphs = &morph};
    gg_flatten_options options = {
        .normals = GG_ALWAYS, .material_factors = true, .z_up = true, .attributes = (const char *[]){"_ID", NULL}};
    OK(gg_flatten(asset, &pose, &options, &world));
    // A morph could bend the square, so flat normals give each corner a vertex of its own.
    const gg_range *range = &world->ranges[1];
    CHECK(world->range_count == 2 && range->node == 1 && range->material == 0 && range->mode == GG_TRIANGLES);
    CHECK(range->first_item == 2 && range->item_count == 2 && range->first_vertex == 6 && range->vertex_count == 6);
    CHECK(world->vertex_count == 12 && !world->line_count && !world->point_count && !world->warnings[0] && world->unit == 1);
    CHECK(world->attribute_count == 1 && !world->attributes->floats);
    for (size_t i = 0; i < 12; i++) {
        const float *stored = DATA.positions[world->attributes->integers[i]], *placed = &world->positions[3 * i];
        CHECK(placed[0] == 10 + 2 * (stored[0] + (i < 6 ? 0 : 10)) && placed[1] == -2 * 4 && placed[2] == 2 * stored[1]);
        CHECK(world->normals[3 * i + 1] == -1 && world->colors[4 * i + 1] == 0.25);
    }
    gg_free(world);

    // At rest it spans x from 1 to 23.
    OK(gg_flatten(asset, NULL, &(gg_flatten_options){.fit_unit_box = true}, &world));
    NEAR(world->unit, 22, 1e-9);
    NEAR(world->origin[0], 12, 1e-9);
    gg_free(world);
    FAILS(GG_ERROR_ARGUMENT, gg_flatten(asset, NULL, &(gg_flatten_options){.uvs = (gg_want)3}, &world));
    FAILS(GG_ERROR_ARGUMENT, gg_flatten(asset, &(gg_pose){.morph_count = 1}, NULL, &world));
}

static void skins_bend_from_pose_to_pose(void) {
    gg_asset *asset = open_file("samples/arm.glb");
    const gg_skin *skin;
    OK(gg_get_skin(asset, 0, &skin));
    CHECK(skin->joint_count == 2 && skin->joints[1] == 2 && skin->skeleton == GG_NONE);
    CHECK(skin->inverse_bind_matrices[16 + 13] == -1);

    gg_poser *poser;
    gg_posed *posed;
    OK(gg_make_poser(asset, NULL, &poser));
    OK(gg_pose_scene(asset, NULL, &posed));
    gg_free(asset);
    for (double time = 0; time <= 0.5; time += 0.125) {
        // The elbow, at y = 1, turns a quarter in half a second. The tip is 1 beyond it.
        gg_pose pose = {.animation = &(size_t){0}, .time = time};
        const gg_world *world;
        OK(gg_flatten_next(poser, &pose, &world));
        const float *tip = &world->positions[3 * (VERTICES - 1)];
        NEAR(tip[0], -sin(PI * time), 1e-5);
        NEAR(tip[1], 1 + cos(PI * time), 1e-5);
        OK(gg_set_pose(posed, &pose));
        CHECK(posed->placements->joint_count == 2 && posed->placements->matrix_after_skin[0] == 1);
        NEAR(posed->placements->joint_matrices[16 + 1], sin(PI * time), 1e-6);
    }
    gg_free(poser), gg_free(posed);
}

typedef struct {
    float position[3], lift[3];
    int8_t normal[4];
    uint8_t color[4];
} vertex;

static gg_layout *make_layout(void) {
    const gg_field fields[] = {
        {.name = "POSITION", .format = "float32x3", .offset = offsetof(vertex, position)},
        {.name = "POSITION", .format = "float32x3", .offset = offsetof(vertex, lift), .target = &(size_t){0}},
        {.name = "NORMAL", .format = "snorm8x4", .offset = offsetof(vertex, normal)},
        {.name = "COLOR_0", .format = "unorm8x4", .offset = offsetof(vertex, color), .fallback = (float[]){1, 0, 0.2f, 1}},
    };
    gg_layout *layout;
    OK(gg_make_layout(&(gg_vertex_buffer){sizeof(vertex), 4, fields}, 1, &layout));
    return layout;
}

static void check_square(const vertex *vertices, const uint32_t *origins) {
    for (size_t i = 0; i < 6; i++) {
        CHECK(!memcmp(vertices[i].position, DATA.positions[origins[i]], sizeof vertices->position));
        CHECK(vertices[i].lift[2] == 4 && vertices[i].normal[2] == 127 && vertices[i].color[2] == 51);
    }
}

static void vertices_are_written_in_the_callers_layout(void) {
    store buffer;
    gg_asset *asset = open_scene(&buffer);
    gg_layout *layout = make_layout();
    gg_vertices *vertices;
    gg_plan *plan, *refused;
    OK(gg_make_vertices(asset, 0, 0, layout, &vertices));
    OK(gg_make_plan(asset, GG_METAL, &(gg_plan_options){.layout = layout}, &plan));
    FAILS(GG_ERROR_ARGUMENT, gg_make_plan(asset, GG_GL, &(gg_plan_options){.layout = layout, .mesh = &(size_t){0}}, &refused));
    gg_free(asset), gg_free(layout);

    vertex out[8];
    CHECK(!buffer.closed && vertices->count == 6 && vertices->indices.count == 6 && vertices->indices.mode == GG_TRIANGLES);
    OK(gg_write_vertices(vertices, 0, out, 6 * sizeof *out));
    check_square(out, vertices->origins);
    FAILS(GG_ERROR_ARGUMENT, gg_write_vertices(vertices, 0, out, 3 * sizeof *out));
    CHECK(gg_write_vertices(vertices, 1, out, 6 * sizeof *out) != GG_OK);

    CHECK(plan->size <= sizeof out && plan->draws->bindings->stride == sizeof(vertex) && plan->draws->attribute_count == 4);
    OK(gg_write_plan(plan, out, plan->size));
    check_square((vertex *)((char *)out + plan->draws->bindings->offset), vertices->origins);
    gg_free(vertices), gg_free(plan);
    CHECK(buffer.closed == 1);

    gg_field field = {.name = "POSITION", .format = "float33"};
    FAILS(GG_ERROR_ARGUMENT, gg_make_layout(&(gg_vertex_buffer){12, 1, &field}, 1, &layout));
    field.format = "float32x4";
    FAILS(GG_ERROR_ARGUMENT, gg_make_layout(&(gg_vertex_buffer){12, 1, &field}, 1, &layout));
    field.name = NULL;
    FAILS(GG_ERROR_ARGUMENT, gg_make_layout(&(gg_vertex_buffer){16, 1, &field}, 1, &layout));
    FAILS(GG_ERROR_ARGUMENT, gg_make_layout(&(gg_vertex_buffer){16, SIZE_MAX, &field}, 1, &layout));
}

static void plans_have_each_apis_own_numbers(void) {
    // The numbers for two normalized u16, for u16 indices and for triangles, from each API's header.
    const struct { gg_api api; uint32_t format, index_type, topology; } apis[] = {
        {GG_GL, 0x1403, 0x1403, 4}, {GG_WEBGL2, 0x1403, 0x1403, 4}, {GG_VULKAN, 77, 0, 3},
        {GG_D3D, 35, 57, 4}, {GG_METAL, 19, 0, 3}, {GG_WEBGPU, 0x14, 1, 4},
    };
    gg_asset *asset = open_file("samples/torus.glb");
    gg_plan_options options = {.mesh = &(size_t){0}, .attributes = (const char *[]){"TEXCOORD_0", NULL}};
    gg_plan *plan;
    for (size_t n = 0; n < sizeof apis / sizeof *apis; n++) {
        OK(gg_make_plan(asset, apis[n].api, &options, &plan));
        const gg_draw *draw = plan->draws;
        const gg_planned_attribute *uvs = draw->attributes;
        CHECK(plan->draw_count == 1 && plan->index_bytes == 2 * CORNERS && !plan->warnings[0]);
        CHECK(draw->count == CORNERS && draw->vertex_count == VERTICES && draw->index_size == 2 && !draw->needs_restart);
        CHECK(draw->attribute_count == 1 && uvs->components == 2 && uvs->column_count == 1 && uvs->target == GG_NONE);
        CHECK(uvs->is_normalized && !uvs->is_integer && !uvs->is_repacked);
        CHECK(uvs->format == apis[n].format && draw->index_type == apis[n].index_type && draw->topology == apis[n].topology);

        char *bytes = malloc(plan->size);
        FAILS(GG_ERROR_ARGUMENT, gg_write_plan(plan, bytes, plan->size - 4));
        OK(gg_write_plan(plan, bytes, plan->size));
        const gg_binding *binding = &draw->bindings[uvs->binding];
        for (size_t i = 0; i < CORNERS; i++) {
            size_t index = ((uint16_t *)(bytes + draw->index_offset))[i];
            const uint16_t *uv = (uint16_t *)(bytes + binding->offset + index * binding->stride + uvs->offsets[0]);
            CHECK(index == corner(i));
            NEAR(uv[1], 65535.0 * (double)(index % ROW) / 16, 0.5);
        }
        free(bytes), gg_free(plan);
    }

    // Vulkan must have float32x3 (106), and may have R16G16B16_SSCALED (87).
    options.attributes = (const char *[]){"POSITION", NULL};
    OK(gg_make_plan(asset, GG_VULKAN, &options, &plan));
    CHECK(plan->draws->attributes->format == 106 && plan->draws->attributes->is_repacked);
    gg_free(plan);
    options.allow = (const char *[]){"VK_FORMAT_R16G16B16_SSCALED", NULL};
    OK(gg_make_plan(asset, GG_VULKAN, &options, &plan));
    CHECK(plan->draws->attributes->format == 87 && !plan->draws->attributes->is_repacked);
    gg_free(plan);
    options.keep_integers = true;
    OK(gg_make_plan(asset, GG_D3D, &(gg_plan_options){.attributes = options.attributes, .keep_integers = true}, &plan));
    CHECK(plan->draws->attributes->is_integer);
    gg_free(plan);
    FAILS(GG_ERROR_ARGUMENT, gg_make_plan(asset, (gg_api)6, NULL, &plan));
    gg_free(asset);
}

static void converting_keeps_the_shape(const char *folder) {
    gg_asset *asset = open_file("samples/torus.glb");
    gg_converted *floats, *small;
    OK(gg_convert(asset, &(gg_convert_options){.dequantize = true}, &floats));
    FAILS(GG_ERROR_ARGUMENT, gg_convert(asset, &(gg_convert_options){.dequantize = true, .quantize = true}, &small));
    gg_free(asset);

    char path[4096];
    const gg_accessor *positions;
    snprintf(path, sizeof path, "%s/floats.gltf", folder);
    OK(gg_save(floats, path));
    asset = open_file(path);
    OK(gg_get_attribute(asset, 0, 0, GG_NONE, "POSITION", &positions));
    CHECK(positions->stored == GG_F32 && floats->error.position == 0 && !floats->warnings[0]);
    check_torus(asset, STEP);
    FAILS(GG_ERROR_ARGUMENT, gg_save(floats, NULL));
    gg_free(floats), gg_free(asset);

    gg_bytes *glb;
    gg_world *world;
    const gg_metadata *metadata;
    asset = open_file(path);
    gg_convert_options options = {.quantize = true, .compress_meshopt = true, .max_error.position = 0.01};
    OK(gg_convert(asset, &options, &small));
    OK(gg_make_glb(small, &glb));
    CHECK(small->error.position > 0 && small->error.position <= 0.01);
    gg_free(small), gg_free(asset);

    OK(gg_open_memory(glb->data, glb->size, NULL, &asset));
    OK(gg_get_metadata(asset, &metadata));
    bool is_compressed = false;
    for (const char *const *name = metadata->extensions_required; *name; name++)
        is_compressed |= !strcmp(*name, "EXT_meshopt_compression");
    OK(gg_flatten(asset, NULL, NULL, &world));
    CHECK(is_compressed && world->triangle_count * 3 == CORNERS);
    for (const float *p = world->positions; p < world->positions + 3 * world->vertex_count; p += 3)
        NEAR(hypot(hypot(p[0], p[2]) - 1, p[1]), 0.4, 0.01 + STEP);
    gg_free(world), gg_free(asset), gg_free(glb);
}

static void faults_have_a_code_and_a_place(void) {
    gg_asset *asset;
    gg_geometry *geometry;
    FAILS(GG_ERROR_IO, gg_open_file("samples/absent.glb", NULL, &asset));
    FAILS(GG_ERROR_NOT_GLTF, gg_open_file("LICENSE-MIT", NULL, &asset));

    const gg_node *node;
    const gg_primitive *primitive;
    const gg_accessor *accessor;
    asset = open_text(DOCUMENT("\"nodes\":[{\"children\":[9]},{}],"
                               "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":3},\"material\":0}]}]"), NULL);
    CHECK(gg_get_node(asset, 0, &node) == GG_ERROR_INVALID && !node);
    CHECK(!strncmp(gg_last_error()->pointer, "/nodes/0/children", 17));
    FAILS_AT(GG_ERROR_INVALID, "/meshes/0/primitives/0/material", gg_get_primitive(asset, 0, 0, &primitive));
    FAILS_AT(GG_ERROR_INVALID, "/meshes/0/primitives/0/attributes/POSITION", gg_decode(asset, NULL, &geometry));
    CHECK(gg_get_attribute(asset, 0, 0, GG_NONE, "POSITION", &accessor) == GG_ERROR_INVALID);
    gg_free(asset);

    asset = open_text(DOCUMENT("\"materials\":[{\"pbrMetallicRoughness\":7}],\"meshes\":[{\"primitives\":["
                               "{\"attributes\":{},\"material\":0},{\"attributes\":{},\"material\":\"x\"}]}]"), NULL);
    OK(gg_get_primitive(asset, 0, 0, &primitive));
    FAILS_AT(GG_ERROR_INVALID, "/meshes/0/primitives/1/material", gg_get_primitive(asset, 0, 1, &primitive));
    gg_free(asset);

    const char *unknown = DOCUMENT("\"extensionsRequired\":[\"X_y\"],\"meshes\":[{\"primitives\":[{\"attributes\":{}}]}]");
    gg_status status = gg_open_memory(unknown, strlen(unknown), NULL, &asset);
    CHECK((status ? status : gg_decode(asset, NULL, &geometry)) == GG_ERROR_UNSUPPORTED);
    gg_free(asset);
    asset = open_text(unknown, &(gg_options){.allow_extensions = (const char *[]){"X_y", NULL}});
    OK(gg_decode(asset, NULL, &geometry));
    gg_free(geometry), gg_free(asset);

    OK(gg_open_file("samples/torus.glb", &(gg_options){.max_bytes = 10000}, &asset));
    CHECK(gg_decode(asset, NULL, &geometry) == GG_ERROR_LIMIT && !geometry);
    gg_free(asset);
}

static void root_widens_the_folder(const char *folder) {
    char path[4096];
    snprintf(path, sizeof path, "%s/moved/outward.gltf", folder);
    FILE *file = fopen(path, "w");
    fputs(DOCUMENT("\"images\":[{\"uri\":\"../floats.bin\"}]"), file);
    fclose(file);
    for (int is_allowed = 0; is_allowed < 2; is_allowed++) {
        gg_asset *asset;
        gg_bytes *bytes;
        OK(gg_open_file(path, &(gg_options){.root = is_allowed ? folder : NULL}, &asset));
        CHECK(gg_read_image(asset, 0, &bytes) == (is_allowed ? GG_OK : GG_ERROR_URI));
        gg_free(bytes), gg_free(asset);
    }
}

// A call on an asset, whose result has this type: without the asset, and without a place for the result.
#define NEEDS_POINTERS(type, function, ...) do { \
        type *out = (type *)asset; \
        FAILS(GG_ERROR_ARGUMENT, function(NULL, __VA_ARGS__, &out)); \
        CHECK(!out); \
        FAILS(GG_ERROR_ARGUMENT, function(asset, __VA_ARGS__, NULL)); \
    } while (0)

// Likewise, and with these positions, of which one is out of range.
#define NEEDS_AN_ITEM(type, function, ...) do { \
        NEEDS_POINTERS(type, function, __VA_ARGS__); \
        type *out; \
        CHECK(function(asset, __VA_ARGS__, &out) == GG_ERROR_NOT_FOUND && !out); \
    } while (0)

static void null_and_out_of_range_are_errors(const gg_asset *asset) {
    gg_layout *layout = make_layout();
    const size_t past[] = {5, GG_NONE - 1, GG_NONE};
    for (int n = 0; n < 3; n++) {
        size_t i = past[n];
        NEEDS_AN_ITEM(const gg_accessor, gg_get_accessor, i);
        NEEDS_AN_ITEM(const gg_accessor, gg_get_attribute, i, 0, GG_NONE, "POSITION");
        NEEDS_AN_ITEM(const gg_accessor, gg_get_attribute, 0, 0, 1, "POSITION");
        NEEDS_AN_ITEM(const gg_accessor, gg_get_index_accessor, 0, i);
        NEEDS_AN_ITEM(const gg_animation, gg_get_animation, i);
        NEEDS_AN_ITEM(const gg_bounds, gg_get_bounds, 0, i);
        NEEDS_AN_ITEM(const gg_camera, gg_get_camera, i);
        NEEDS_AN_ITEM(const gg_channel, gg_get_channel, 0, i);
        NEEDS_AN_ITEM(const gg_channel, gg_get_channel, i, 0);
        NEEDS_AN_ITEM(const gg_image, gg_get_image, i);
        NEEDS_AN_ITEM(const gg_light, gg_get_light, i);
        NEEDS_AN_ITEM(const gg_material, gg_get_material, i);
        NEEDS_AN_ITEM(const gg_mesh, gg_get_mesh, i);
        NEEDS_AN_ITEM(const gg_node, gg_get_node, i);
        NEEDS_AN_ITEM(const gg_primitive, gg_get_primitive, 0, i);
        NEEDS_AN_ITEM(const gg_property, gg_get_property, i, "ior");
        NEEDS_AN_ITEM(const gg_sampler, gg_get_sampler, i);
        NEEDS_AN_ITEM(const gg_scene, gg_get_scene, i);
        NEEDS_AN_ITEM(const gg_skin, gg_get_skin, i);
        NEEDS_AN_ITEM(const gg_texture, gg_get_texture, i);
        NEEDS_AN_ITEM(const gg_variant, gg_get_variant, i);
        NEEDS_AN_ITEM(gg_bytes, gg_read_image, i);
        NEEDS_AN_ITEM(gg_bytes, gg_read_view, i);
        NEEDS_AN_ITEM(gg_indices, gg_make_indices, i, 0);
        NEEDS_AN_ITEM(gg_plan, gg_make_plan, GG_GL, &(gg_plan_options){.mesh = &i});
        NEEDS_AN_ITEM(gg_posed, gg_pose_scene, &(gg_pose){.animation = &i});
        NEEDS_AN_ITEM(gg_vertices, gg_make_vertices, 0, i, layout);
        NEEDS_AN_ITEM(gg_world, gg_flatten, &(gg_pose){.scene = &i}, NULL);
    }
    gg_free(layout);
    NEEDS_POINTERS(gg_converted, gg_convert, NULL);
    NEEDS_POINTERS(gg_geometry, gg_decode, NULL);
    NEEDS_POINTERS(gg_poser, gg_make_poser, NULL);

    gg_asset *opened;
    gg_bytes *bytes;
    gg_vertices *vertices;
    const gg_accessor *accessor;
    const gg_metadata *metadata;
    const gg_world *world;
    size_t number;
    double matrix[16];
    const gg_status statuses[] = {
        gg_open_file(NULL, NULL, &opened),
        gg_open_file("samples/torus.glb", NULL, NULL),
        gg_open_memory(NULL, 8, NULL, &opened),
        gg_open_memory("", SIZE_MAX, NULL, &opened),
        gg_open_source(NULL, NULL, &opened),
        gg_count(NULL, GG_NODES, &number),
        gg_count(asset, (gg_kind)-1, &number),
        gg_count(asset, GG_NODES, NULL),
        gg_default_scene(NULL, &number),
        gg_get_metadata(NULL, &metadata),
        gg_get_attribute(asset, 0, 0, GG_NONE, NULL, &accessor),
        gg_get_attribute(asset, 0, 0, GG_NONE, "\xff", &accessor),
        gg_read_json(NULL, &bytes),
        gg_read(NULL, GG_F32, matrix, sizeof matrix, 0),
        gg_read(&(gg_accessor){0}, GG_F32, matrix, sizeof matrix, 0),
        gg_set_pose(NULL, NULL),
        gg_node_matrix(NULL, 0, matrix),
        gg_flatten_next(NULL, NULL, &world),
        gg_make_layout(NULL, 1, &layout),
        gg_make_vertices(asset, 0, 0, NULL, &vertices),
        gg_write_vertices(NULL, 0, matrix, sizeof matrix),
        gg_write_plan(NULL, matrix, sizeof matrix),
        gg_save(NULL, "unwritten.glb"),
        gg_make_glb(NULL, &bytes),
    };
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) CHECK(statuses[i] == GG_ERROR_ARGUMENT);
    gg_free(NULL);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && gg_last_error()->code == GG_OK && strchr(gg_version(), '.'));
    memory_and_callbacks_open_as_files_do();
    accessors_read_into_packed_and_strided_memory();

    store buffer;
    gg_asset *asset = open_scene(&buffer);
    the_document_has_its_scenes_and_nodes(asset);
    the_document_has_its_meshes(asset);
    the_document_has_its_materials(asset);
    scenes_are_placed_and_flattened(asset);
    null_and_out_of_range_are_errors(asset);
    gg_free(asset);

    decoding_gives_every_stream_or_a_selection();
    skins_bend_from_pose_to_pose();
    vertices_are_written_in_the_callers_layout();
    plans_have_each_apis_own_numbers();
    converting_keeps_the_shape(argv[1]);
    faults_have_a_code_and_a_place();
    root_widens_the_folder(argv[1]);
    return 0;
}
