<script setup lang="ts">
import type { Fence } from "@api";
import { computed, reactive, shallowRef, watch } from "vue";
import { useRouter } from "vue-router";
import ChoiceList from "@/airspace/ChoiceList.vue";
import MapDesk from "@/airspace/MapDesk.vue";
import { listFences } from "@/airspace/reads";
import { useChoice } from "@/airspace/useChoice";
import { nameOf } from "@/airspace/words";
import { api, body } from "@/api/client";
import { upload } from "@/api/upload";
import { useAction } from "@/api/useAction";
import { useLoad } from "@/api/useLoad";
import { common } from "@/i18n/common";
import { reword } from "@/i18n/remarks";
import AreaLayer from "@/map/AreaLayer.vue";
import { fenceTokens } from "@/map/colours";
import FenceLayer from "@/map/FenceLayer.vue";
import MapView from "@/map/MapView.vue";
import { partsOf, positionsOf } from "@/map/shapes";
import CharsetField from "@/ui/CharsetField.vue";
import ErrorNote from "@/ui/ErrorNote.vue";
import FileButton from "@/ui/FileButton.vue";
import FormField from "@/ui/FormField.vue";
import StatusBadge from "@/ui/StatusBadge.vue";
import TermField from "@/ui/TermField.vue";
import { toast } from "@/ui/toasts";
import FenceRow from "./FenceRow.vue";
import { fenceKinds } from "./kinds";
import { t } from "./messages";

const router = useRouter();
const chosen = useChoice("fence");
const file = shallowRef<File>();
const options = reactive<{ kind?: Fence["kind"]; crs?: "gcj02" | "bd09"; charset?: string; deviceId?: string }>({});
const request = () => ({
  params: { query: { ...options, deviceId: options.deviceId || undefined, filename: file.value!.name } },
  ...upload(file.value!),
});

const fences = useLoad(listFences);
const preview = useLoad(async () => file.value && body(api.POST("/api/v1/fences/import/preview", request())));
watch([file, options], () => {
  preview.data = preview.error = undefined;
  void preview.reload();
});

const zones = computed(() => preview.data?.zones ?? []);
const counts = computed(() => Map.groupBy(zones.value, ({ outcome }) => outcome));
const areas = computed(() =>
  zones.value.map((zone) => ({ id: zone.id, label: nameOf(zone), footprints: partsOf(zone), token: fenceTokens[zone.kind], strong: true })),
);
const fit = computed(() => {
  const candidates = [zones.value.filter(({ id }) => id === chosen.value), zones.value, fences.data ?? []];
  return positionsOf(candidates.find((list) => list.length)?.flatMap(partsOf) ?? []);
});

const confirm = useAction(async () => {
  const { created, updated } = await body(api.POST("/api/v1/fences/import", request()));
  toast(t.imported(created, updated));
  await router.push("/fences");
});
</script>

<template>
  <MapDesk :title="t.importTitle" @close="router.push('/fences')">
    <MapView :fit>
      <FenceLayer :fences="fences.data ?? []" />
      <AreaLayer :areas />
    </MapView>
    <template #panel>
      <p class="muted">{{ t.formats }}</p>
      <div class="row">
        <FileButton :label="common.chooseFile" @choose="file = $event" /><span class="grow">{{ file?.name }}</span>
      </div>
      <div class="pair">
        <TermField v-model="options.kind" :label="t.usualKind" group="fenceKind" :choices="fenceKinds" :none="t.fromFile" />
        <TermField v-model="options.crs" :label="t.crs" group="crs" :choices="['gcj02', 'bd09']" :none="t.crsFromFile" />
      </div>
      <div class="pair">
        <FormField v-slot="field" :label="t.onlyDevice"
          ><input v-bind="field" v-model.trim.lazy="options.deviceId" autocapitalize="off"
        /></FormField>
        <CharsetField v-model="options.charset" />
      </div>
      <ErrorNote :error="preview.error ?? fences.error" />
      <p class="row" role="status">
        <template v-if="file && preview.loading">{{ common.loading }}</template>
        <StatusBadge v-for="[outcome, all] in counts" :key="outcome" tone="accent">{{ t.outcomes[outcome] }} {{ all.length }}</StatusBadge>
      </p>
      <details v-if="preview.data?.warnings?.length" class="note" data-tone="warning" :open="preview.data.warnings.length < 4">
        <summary>{{ t.warnings(preview.data.warnings.length) }}</summary>
        <p v-for="(warning, i) in preview.data.warnings" :key="i">{{ reword(warning) }}</p>
      </details>
      <div class="zones">
        <ChoiceList v-slot="{ item }" name="fence" :label="t.zones" :items="zones" :chosen :text-of="nameOf">
          <FenceRow :fence="item">
            <small>{{ t.outcomes[item.outcome] }}</small>
          </FenceRow>
        </ChoiceList>
      </div>
      <div class="actions">
        <ErrorNote :error="confirm.error" />
        <button type="button" class="primary" :disabled="!zones.length || confirm.busy" @click="confirm.run()">
          {{ zones.length ? t.confirm(zones.length) : t.import }}
        </button>
      </div>
    </template>
  </MapDesk>
</template>

<style scoped>
.zones {
  display: grid;
  margin-inline: calc(-1 * var(--space-3));
}
</style>
