<!-- What other providers are shown of a plan, as a row of its facts. -->
<script setup lang="ts">
import { computed } from "vue";
import { t } from "./messages";
import { useExchange } from "./useExchange";

const props = defineProps<{ planId: string }>();

const exchange = useExchange(() => props.planId);
const intent = computed(() => exchange.data?.intents[0]);
</script>

<template>
  <template v-if="exchange.data?.baseUrl">
    <dt>{{ t.otherProviders }}</dt>
    <dd>{{ intent?.current ? t.shared(t.intentState[intent.state], intent.untold?.length ?? 0) : t.notShared }}</dd>
  </template>
</template>
