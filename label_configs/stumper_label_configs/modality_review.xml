<View idAttr="stumper-task">
  <!-- The config of each of the study's modalities goes in here. -->
  <View idAttr="stumper-clip">
    <View idAttr="stumper-question"><Text name="question" value="$question"/></View>
  </View>
  <View idAttr="stumper-panel"/>
  <View className="record">
    <Style>
      #stumper-task { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 1rem; }
      #stumper-panel { display: none; }
    </Style>
    <Header value="The right answer" size="5"/>
    <Text name="gold" value="$gold"/>
    <View className="only-image">
      <Header value="Is looking enough?" size="5"/>
      <Choices name="by_image" toName="question" choice="single-radio" showInline="true">
        <Choice value="Yes" alias="yes"/>
        <Choice value="No" alias="no"/>
      </Choices>
    </View>
    <View className="only-text">
      <Header value="Is reading enough?" size="5"/>
      <Choices name="by_text" toName="question" choice="single-radio" showInline="true">
        <Choice value="Yes" alias="yes"/>
        <Choice value="No" alias="no"/>
      </Choices>
    </View>
    <View className="only-audio">
      <Header value="Is listening enough?" size="5"/>
      <Choices name="by_audio" toName="question" choice="single-radio" showInline="true">
        <Choice value="Yes" alias="yes"/>
        <Choice value="No" alias="no"/>
      </Choices>
    </View>
  </View>
</View>
