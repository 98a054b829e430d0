// Runs the examples of docs/c.md that are not whole programs. scripts/test-c extracts them.
#include <assert.h>

#include "check.h"

#define TRY OK

int main(void) {
    gg_asset *asset;
    OK(gg_open_file("samples/torus.glb", NULL, &asset));
#include "statements.inc"
    gg_free(asset);
    return 0;
}
