<!-- What to type into a tracking app, so that a phone reports as this device. -->
<script setup lang="ts">
import type { Device } from "@api";
import { computed, ref } from "vue";
import { api, body, ifMatch } from "@/api/client";
import { useAction } from "@/api/useAction";
import { useLoad } from "@/api/useLoad";
import { can } from "@/shell/session";
import CopyField from "@/ui/CopyField.vue";
import LoadState from "@/ui/LoadState.vue";
import ModalDialog from "@/ui/ModalDialog.vue";
import SegmentSwitch from "@/ui/SegmentSwitch.vue";
import { phoneApps, randomId, type PhoneApp } from "./phone";
import { t } from "./phoneMessages";

const { device } = defineProps<{ device: Device }>();
const emit = defineEmits<{ changed: [] }>();

const setup = useLoad(() => body(api.GET("/api/v1/phone-setup")));
const hasId = computed(() => !!device.identifiers?.osmand);
/** The server keeps only a digest, so an id can be shown only by the page that made it. */
const id = ref<string>();
const mayChange = computed(() => device.status === "pending" || can("admin"));
const app = ref<PhoneApp>("Traccar Client");
const apps = Object.keys(phoneApps).map((name) => ({ value: name as PhoneApp, text: name }));
const isLocal = (url: string) => /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);

const asking = ref(false);
const renew = useAction(async () => {
  const osmand = randomId();
  await api.PATCH("/api/v1/devices/{id}", {
    params: { path: { id: device.id }, header: ifMatch(device) },
    body: { identifiers: { ...device.identifiers, osmand } },
  });
  [id.value, asking.value] = [osmand, false];
  emit("changed");
});
</script>

<template>
  <section class="card stack">
    <div class="row">
      <h3 class="grow">{{ t.title }}</h3>
      <button v-if="mayChange && setup.data?.url" class="small" @click="asking = true">{{ hasId ? t.newId : t.setUp }}</button>
    </div>
    <LoadState v-slot="{ data: { url } }" :load="setup">
      <p v-if="!url" class="muted">{{ t.off }}</p>
      <p v-else-if="!id" class="muted">{{ hasId ? t.hidden : mayChange ? t.none : t.askAdmin }}</p>
      <div v-else class="stack">
        <SegmentSwitch v-model="app" :label="t.app" :options="apps" />
        <small>{{ t.where[app] }}</small>
        <CopyField v-for="[label, value] in phoneApps[app](url, id)" :key="label" :label="t[label]" :value />
        <p v-if="isLocal(url)" class="note" data-tone="warning">{{ t.local }}</p>
        <small>{{ t.secret }}</small>
      </div>
    </LoadState>
    <ModalDialog
      v-if="asking"
      :title="hasId ? t.newId : t.setUp"
      :submit="t.makeId"
      :action="renew"
      @submit="renew.run()"
      @close="asking = false"
    >
      <p>{{ hasId ? t.newIdNote : t.setUpNote }}</p>
    </ModalDialog>
  </section>
</template>
