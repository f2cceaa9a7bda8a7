<View idAttr="stumper-task">
  <View idAttr="stumper-picture">
    <Image name="image" value="$image" zoom="true" zoomControl="true" rotateControl="false" maxWidth="100%"/>
  </View>
  <!-- Annotators work in the plugin's panel. Managers see the record of that work. -->
  <View idAttr="stumper-panel"/>
  <View className="record">
    <Text name="question" value="$question"/>
    <Header value="The verifier's answer and confidence" size="5"/>
    <TextArea name="answer" toName="image" maxSubmissions="1"/>
    <Choices name="confidence" toName="image" showInline="true">
      <Choice value="Confident" alias="yes"/>
      <Choice value="Maybe" alias="maybe"/>
      <Choice value="Not confident" alias="no"/>
    </Choices>
    <Choices name="flag" toName="image">
      <Choice value="Not a valid question" alias="invalid"/>
    </Choices>
  </View>
</View>
