// The sizes and the device of a tuning.
typedef struct mdh_tuning {
  const char* model; // Null for any.
  int api, is_gpu, vector_bytes;
  const index_t* sizes;
} mdh_tuning;

// The number, from 1, of the nearest tuning for this device whose sizes are all within a factor of 2; or else 0.
MDH_INLINE index_t mdh_nearest_tuning(const mdh_tuning* tunings, int count, const mdh_device_facts* device,
                                      const index_t* sizes, int size_count) {
  index_t nearest = 0;
  double least = MDH_INFINITY;
  for (const mdh_tuning* tuning = tunings; tuning < tunings + count; ++tuning) {
    if (tuning->api != device->api || tuning->is_gpu != device->is_gpu || tuning->vector_bytes != device->vector_bytes)
      continue;
    double distance = 1;
    for (int at = 0; at < size_count && distance < least; ++at) {
      const index_t low = mdh_min(sizes[at], tuning->sizes[at]), high = mdh_max(sizes[at], tuning->sizes[at]);
      if (low != high)
        distance *= high - low > low ? MDH_INFINITY : (double)high / (double)low;
    }
    if (distance < least && (!tuning->model || (device->size > __builtin_offsetof(mdh_device_facts, model) &&
                                                __builtin_strcmp(tuning->model, device->model) == 0))) {
      least = distance;
      nearest = tuning - tunings + 1;
    }
  }
  return nearest;
}
