#include "runtime/dataflow/machine.h"

bool plx_registry_add(plx_registry *registry, void *object, plx_flow_id *id) {
    if (!registry->first_free) {
        if (registry->count == UINT32_MAX ||
            !plx_reserve(&registry->entries, &registry->capacity, registry->count + 1))
            return false;
        registry->entries[registry->count++] = (struct plx_registry_entry){0};
        registry->first_free = (uint32_t)registry->count;
    }
    id->index = registry->first_free - 1;
    struct plx_registry_entry *entry = &registry->entries[id->index];
    registry->first_free = entry->next_free;
    entry->object = object;
    if (!++entry->generation) entry->generation = 1;
    id->generation = entry->generation;
    return true;
}

void *plx_registry_find(const plx_registry *registry, plx_flow_id id) {
    if (id.index >= registry->count) return NULL;
    const struct plx_registry_entry *entry = &registry->entries[id.index];
    return entry->generation == id.generation ? entry->object : NULL;
}

void plx_registry_remove(plx_registry *registry, uint32_t index) {
    registry->entries[index].object = NULL;
    registry->entries[index].next_free = registry->first_free;
    registry->first_free = index + 1;
}
