"""The Python package's side of `flatten`: `load`, with its defaults."""

from protocol import Json, measure, serve

import gltf_geom


def describe(mesh: gltf_geom.Mesh) -> Json:
    bounds = [] if mesh.bounds is None else mesh.bounds.ravel().tolist()
    return {"triangles": len(mesh.triangles), "bounds": bounds}


if __name__ == "__main__":
    serve(lambda path: measure(lambda: gltf_geom.load(path), describe))
