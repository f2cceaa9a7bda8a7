<View idAttr="stumper-task">
  <View idAttr="stumper-picture">
    <Image name="image" value="$image" zoom="true" zoomControl="true" selectionControl="false"
           maxHeight="calc(100vh - 90px)"/>
  </View>
  <!-- Annotators work in the plugin's panel. Managers see the record of that work. -->
  <View idAttr="stumper-panel"/>
  <View className="record">
    <Style>
      #stumper-task { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 1rem; }
      #stumper-panel { display: none; }
    </Style>
    <Text name="question" value="$question"/>
    <Header value="Its types. A prediction is model-labelled, and an annotation is a person's." size="5"/>
    <Choices name="types" toName="image" choice="multiple">
      <Choice value="Counting" alias="counting"/>
      <Choice value="Reading text (OCR)" alias="ocr"/>
      <Choice value="Reasoning: position" alias="position"/>
      <Choice value="Reasoning: relation" alias="relation"/>
      <Choice value="Reasoning: common sense" alias="common_sense"/>
      <Choice value="Reasoning: other" alias="other_reasoning"/>
      <Choice value="Visual concept: colour, shape or texture" alias="low_level"/>
      <Choice value="Visual concept: action" alias="action"/>
      <Choice value="Visual concept: small object" alias="small_object"/>
      <Choice value="Visual concept: partly hidden object" alias="occluded"/>
      <Choice value="Visual concept: abstract object" alias="abstract"/>
    </Choices>
  </View>
</View>
