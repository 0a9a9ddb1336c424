import type { ObjectStore } from "../../store/object-store.js";

/** The store, in which what is there is neither replaced nor deleted: another run may have hashed or mailed it. */
export function writeOnce(store: ObjectStore): ObjectStore {
  return {
    put: (key, body) => store.put(key, body, { ifAbsent: true }),
    delete: async () => {},
    get: store.get.bind(store),
    list: store.list.bind(store),
    folders: store.folders.bind(store),
    locate: store.locate.bind(store),
    linkPrefix: store.linkPrefix,
  };
}
