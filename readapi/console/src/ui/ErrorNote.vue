<!-- Shows nothing without an error. `codes` words the refusals that only this page meets. -->
<script setup lang="ts">
import { computed } from "vue";
import { explain } from "@/i18n/problems";

const props = defineProps<{ error: unknown; codes?: Record<string, string> }>();
const words = computed(() => explain(props.error, props.codes));
</script>

<template>
  <div v-if="error" class="note" data-tone="danger" role="alert">
    <p>{{ words.summary }}</p>
    <small v-if="words.detail" lang="en">{{ words.detail }}</small>
  </div>
</template>
