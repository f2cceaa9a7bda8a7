<View idAttr="stumper-task">
  <!-- The config of each modality that a group is shown goes in here. With none, this is the question-only arm. -->
  <View idAttr="stumper-clip">
    <View idAttr="stumper-question"><Text name="question" value="$question"/></View>
  </View>
  <!-- Annotators work in the plugin's panel, which has the options in their own order. Managers see the record. -->
  <View idAttr="stumper-panel"/>
  <View className="record">
    <Style>
      #stumper-task { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 1rem; }
      #stumper-panel { display: none; }
    </Style>
    <Header value="The option chosen" size="5"/>
    <Choices name="option" toName="question" value="$options" choice="single-radio"/>
    <Header value="Did it seem answerable?" size="5"/>
    <Choices name="answerable" toName="question" choice="single-radio" showInline="true">
      <Choice value="Yes" alias="yes"/>
      <Choice value="No" alias="no"/>
    </Choices>
    <Choices name="seen_before" toName="question">
      <Choice value="Had seen this scene before" alias="yes"/>
    </Choices>
  </View>
</View>
